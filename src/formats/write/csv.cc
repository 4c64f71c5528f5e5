// Arrow's writer has no lists, quotes all text or none, and spells values unlike CAST.
#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "formats/csv/tokenizer.h"
#include "formats/write/encoder.h"

namespace bowstring {
namespace {

struct CsvStyle {
  char delimiter;
  bool header;
  std::string null_text;
  bool escapes_formulas;
  bool quotes_null_rows;

  void AppendCell(std::string_view text, bool is_text, std::string* out) const {
    const bool is_formula = escapes_formulas && is_text && !text.empty() &&
                            std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
    // Any delimiter or quote that a reader might guess is quoted, and so are the spaces that it
    // would trim.
    const auto is_special = [&](char c) {
      return c == delimiter || c == '"' || c == '\n' || c == '\r' || c == ',' || c == ';' ||
             c == '\t' || c == '|';
    };
    if (!is_formula && !text.empty() && text[0] != '\'' && text != null_text &&
        TrimCell(text).size() == text.size() && std::ranges::none_of(text, is_special)) {
      out->append(text);
      return;
    }
    out->append(is_formula ? "\"'" : "\"");
    for (const char c : text) out->append(c == '"' ? 2 : 1, c);
    out->push_back('"');
  }

  Status AppendRows(const arrow::RecordBatch& batch, std::string* out) const {
    ASSIGN_OR_RETURN(const auto columns, TryMap(batch.columns(), [](const auto& array) {
                       return FormatValues(*array);
                     }));
    const std::vector<bool> is_text = Map(batch.columns(), [](const auto& array) {
      return PhysicalTypeOf(*array->type()) == PhysicalType::kString;
    });
    // Readers pass over a row of nothing, so there a NULL is "" where that cannot be a string, or
    // where the line would be empty.
    const size_t marked =
        is_text.size() == 1 ? 0 : std::ranges::find(is_text, false) - is_text.begin();
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      const bool is_blank = quotes_null_rows && null_text.empty() &&
                            std::ranges::all_of(columns, [&](auto& c) { return c->IsNull(row); });
      for (size_t i = 0; i < columns.size(); ++i) {
        if (i > 0) out->push_back(delimiter);
        if (columns[i]->IsValid(row))
          AppendCell(columns[i]->GetView(row), is_text[i], out);
        else
          out->append(is_blank && i == marked ? std::string_view("\"\"") : null_text);
      }
      out->push_back('\n');
    }
    return Status::OK();
  }
};

// The header waits for the first batch, so that a query which fails at once writes nothing.
Status WriteCsv(const CsvStyle& style, arrow::RecordBatchReader* rows,
                arrow::io::OutputStream* out) {
  std::string text;
  for (int i = 0; style.header && i < rows->schema()->num_fields(); ++i) {
    style.AppendCell(rows->schema()->field(i)->name(), true, &text);
    text += i + 1 < rows->schema()->num_fields() ? style.delimiter : '\n';
  }
  for (const auto& batch : *rows) {
    RETURN_IF_ERROR(batch);
    RETURN_IF_ERROR(style.AppendRows(**batch, &text));
    RETURN_IF_ERROR(out->Write(text));
    text.clear();
  }
  return out->Write(text);
}

}  // namespace

Encoder CsvEncoder(OptionReader* options, char delimiter) {
  CsvStyle style{options->Character("delim sep delimiter").value_or(delimiter)};
  if (style.delimiter == '\0' || style.delimiter == '"') options->Reject("a character but a quote");
  style.header = options->Flag("header has_header").value_or(true);
  style.null_text = options->Text("nullstr null").value_or("");
  if (style.null_text.find_first_of({style.delimiter, '"', '\r', '\n'}) != std::string::npos)
    options->Reject("free of delimiters, quotes and line breaks");
  style.escapes_formulas = options->Flag("escape_formulas").value_or(false);
  style.quotes_null_rows = options->Flag("quote_null_rows").value_or(true);
  return std::bind_front(WriteCsv, style);
}

}  // namespace bowstring
