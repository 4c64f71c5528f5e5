// Arrow's writer has no lists, quotes all text or none, and spells values unlike CAST.
#include <utility>

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "formats/csv/escaping.h"
#include "formats/text/type_inference.h"
#include "formats/write/encoder.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

struct CsvStyle {
  char delimiter;
  bool header;
  std::string null_text;
  bool escapes_formulas;
  std::optional<bool> quotes_null_rows;
};

// Those whose values a reader tells from text, so that "" among them is NULL.
bool IsGuessable(const LogicalType& type) {
  return IsNumeric(type) || IsWideDecimal(type) || IsTimestamp(type) ||
         type.id() == TypeId::kDate || type.id() == TypeId::kTime || type.id() == TypeId::kBoolean;
}

class CsvWriter {
 public:
  CsvWriter(const CsvStyle& style, const arrow::Schema& schema, arrow::io::OutputStream* out)
      : style_(style), schema_(schema), out_(out), needs_header_(style.header) {
    for (const auto& field : schema.fields()) {
      const LogicalType type = LogicalType::Of(field->type());
      may_be_formula_.push_back(style.escapes_formulas && !IsGuessable(type) &&
                                type.id() != TypeId::kInterval && !IsDuration(type));
    }
    // Some readers skip empty lines.
    const bool quotes_nulls =
        schema.num_fields() == 1 && style.null_text.empty() &&
        style.quotes_null_rows.value_or(IsGuessable(LogicalType::Of(schema.field(0)->type())));
    null_text_ = quotes_nulls ? "\"\"" : style.null_text;
  }

  // The header waits for the first rows, so that a query which fails at once writes nothing.
  Status Write(const arrow::RecordBatch& batch) {
    ASSIGN_OR_RETURN(const Columns columns, TryMap(batch.columns(), [](const auto& array) {
                       return FormatValues(*array);
                     }));
    const auto is_null = [&](int64_t row) {
      return std::ranges::all_of(columns, [&](auto& column) { return column->IsNull(row); });
    };
    int64_t last = batch.num_rows() - 1;
    while (last >= 0 && is_null(last)) --last;
    if (last >= 0) {
      AppendHeader(false);
      RETURN_IF_ERROR(Release(false));
      for (int64_t row = 0; row < last; ++row) AppendRow(columns, row, false);
      held_ = Map(columns, [&](const auto& column) {
        return std::static_pointer_cast<Texts>(column->Slice(last, 1));
      });
    }
    null_rows_ += batch.num_rows() - 1 - last;
    return Flush();
  }

  // Readers take empty rows at the end for unused ones, unless the row above is all in quotes.
  Status Finish() {
    // With no value to show that it is not text, "" is NULL only under a needlessly quoted name.
    const bool has_only_quotes = held_.empty() && null_rows_ > 0 && null_text_ != style_.null_text;
    if (has_only_quotes && !style_.quotes_null_rows && !HasPlainHeader()) null_text_.clear();
    AppendHeader(has_only_quotes);
    RETURN_IF_ERROR(
        Release(null_rows_ > 0 && null_text_.empty() && style_.quotes_null_rows != false));
    return Flush();
  }

 private:
  using Texts = arrow::StringArray;
  using Columns = std::vector<std::shared_ptr<Texts>>;

  bool HasPlainHeader() const {
    const std::string& name = schema_.field(0)->name();
    return style_.header && !LooksLikeValue(name) && !NeedsQuotes(name, style_.delimiter);
  }

  // Needless quotes tell a name such as 2024 from a first row of data. Those of 1,5 are needed, so
  // the other names get them too.
  void AppendHeader(bool quotes_all) {
    if (!std::exchange(needs_header_, false)) return;
    quotes_all |= std::ranges::any_of(schema_.field_names(), [&](const auto& name) {
      return LooksLikeValue(name) && NeedsQuotes(name, style_.delimiter);
    });
    for (int i = 0; i < schema_.num_fields(); ++i) {
      const std::string& name = schema_.field(i)->name();
      AppendCell(name, style_.escapes_formulas, quotes_all || LooksLikeValue(name));
      text_.push_back(i + 1 < schema_.num_fields() ? style_.delimiter : '\n');
    }
  }

  void AppendRow(const Columns& columns, int64_t row, bool quotes_all) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) text_.push_back(style_.delimiter);
      if (columns[i]->IsValid(row))
        AppendCell(columns[i]->GetView(row), may_be_formula_[i], quotes_all);
      else
        text_.append(null_text_);
    }
    text_.push_back('\n');
  }

  void AppendCell(std::string_view text, bool may_be_formula, bool quotes) {
    const bool is_formula = may_be_formula && NeedsFormulaEscape(text);
    if (!quotes && !is_formula && text != style_.null_text &&
        !NeedsQuotes(text, style_.delimiter)) {
      text_.append(text);
      return;
    }
    text_.append(is_formula ? "\"'" : "\"");
    for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
    text_.push_back('"');
  }

  // Appends the row that was held back, and the rows of NULLs after it.
  Status Release(bool quotes_all) {
    constexpr size_t kMostBuffered = 1 << 20;
    if (!held_.empty()) AppendRow(std::exchange(held_, {}), 0, quotes_all);
    for (; null_rows_ > 0; --null_rows_) {
      for (int i = 0; i < schema_.num_fields(); ++i)
        text_.append(null_text_).push_back(i + 1 < schema_.num_fields() ? style_.delimiter : '\n');
      if (text_.size() > kMostBuffered) RETURN_IF_ERROR(Flush());
    }
    return Status::OK();
  }

  Status Flush() {
    RETURN_IF_ERROR(out_->Write(text_));
    text_.clear();
    return Status::OK();
  }

  const CsvStyle& style_;
  const arrow::Schema& schema_;
  arrow::io::OutputStream* out_;
  bool needs_header_;
  std::vector<bool> may_be_formula_;
  std::string null_text_;
  std::string text_;
  // The last row so far that has a value, and the number of rows since.
  Columns held_;
  int64_t null_rows_ = 0;
};

Status WriteCsv(const CsvStyle& style, arrow::RecordBatchReader* rows,
                arrow::io::OutputStream* out) {
  const auto schema = rows->schema();
  CsvWriter writer(style, *schema, out);
  for (const auto& batch : *rows) {
    RETURN_IF_ERROR(batch);
    RETURN_IF_ERROR(writer.Write(**batch));
  }
  return writer.Finish();
}

}  // namespace

Encoder CsvEncoder(OptionReader* options, char delimiter) {
  CsvStyle style{options->Character("delim sep delimiter").value_or(delimiter)};
  if (style.delimiter == '\0' || style.delimiter == '"') options->Reject("a character but a quote");
  style.header = options->Flag("header has_header").value_or(true);
  style.null_text = options->Text("nullstr null").value_or("");
  if (style.null_text.find_first_of({style.delimiter, '"', '\r', '\n'}) != std::string::npos)
    options->Reject("free of delimiters, quotes and line breaks");
  style.escapes_formulas = options->Flag("escape_formulas").value_or(true);
  style.quotes_null_rows = options->Flag("quote_null_rows");
  return std::bind_front(WriteCsv, style);
}

}  // namespace bowstring
