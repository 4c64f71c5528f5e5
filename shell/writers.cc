#include "writers.h"

#include <algorithm>
#include <format>
#include <iostream>
#include <optional>

#include <arrow/array.h>
#include <arrow/io/stdio.h>
#include <arrow/ipc/writer.h>
#include <utf8proc.h>

#include "json.h"

namespace bowstring::shell {
namespace {

using arrow::RecordBatchReader;
using arrow::Status;
using Row = std::vector<std::string>;
using Cell = std::optional<std::string_view>;
using Escape = std::string (*)(Cell);

// The header waits for the first batch, so that a query which fails at once prints nothing.
Status ForEachRow(RecordBatchReader& reader, Escape escape,
                  const std::function<void(const Row&)>& visit) {
  ARROW_ASSIGN_OR_RAISE(auto batch, reader.Next());
  Row row;
  for (const auto& field : reader.schema()->fields()) row.push_back(escape(field->name()));
  visit(row);
  while (batch != nullptr && std::cout) {
    std::vector<std::shared_ptr<arrow::StringArray>> columns;
    for (const auto& column : batch->columns()) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), FormatValues(*column));
    }
    for (int64_t i = 0; i < batch->num_rows(); ++i) {
      std::ranges::transform(columns, row.begin(),
                             [&](const auto& column) { return escape((*column)[i]); });
      visit(row);
    }
    ARROW_ASSIGN_OR_RAISE(batch, reader.Next());
  }
  return Status::OK();
}

// NULL is an empty cell, and the empty string one in quotes.
template <char kSeparator>
std::string Quote(Cell cell) {
  if (!cell) return {};
  if (!cell->empty() &&
      cell->find_first_of(std::string{kSeparator, '"', '\r', '\n'}) == std::string_view::npos)
    return std::string(*cell);
  std::string quoted = "\"";
  for (const char c : *cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

template <char kSeparator>
Status WriteSeparated(RecordBatchReader& reader) {
  return ForEachRow(reader, Quote<kSeparator>, [](const Row& row) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line.append(i > 0 ? 1 : 0, kSeparator).append(row[i]);
    std::cout << line << '\n';
  });
}

// Control characters would move the cursor or start a terminal's commands.
std::string Printable(Cell cell) {
  std::string text;
  const std::string_view bytes = cell.value_or("NULL");
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    const auto next = static_cast<unsigned char>(i + 1 < bytes.size() ? bytes[i + 1] : 0);
    if (byte == '\n')
      text += "\\n";
    else if (byte == '\t')
      text += "\\t";
    else if (byte < ' ' || byte == 0x7F)
      text += std::format("\\x{:02X}", byte);
    else if (byte == 0xC2 && next >= 0x80 && next < 0xA0)
      text += std::format("\\x{:02X}", static_cast<unsigned char>(bytes[++i]));
    else
      text += bytes[i];
  }
  return text;
}

std::string MarkdownText(Cell cell) {
  std::string text;
  for (const char c : Printable(cell)) {
    if (std::string_view("\\|*_`<>[]&~$").find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

size_t Width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    int32_t code = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    width += size > 0 ? utf8proc_charwidth(code) : 1;
    text.remove_prefix(size > 0 ? size : 1);
  }
  return width;
}

template <bool kMarkdown>
Status WriteGrid(RecordBatchReader& reader) {
  std::vector<Row> rows;
  std::vector<size_t> widths(reader.schema()->num_fields(), 1);
  ARROW_RETURN_NOT_OK(ForEachRow(reader, kMarkdown ? MarkdownText : Printable, [&](const Row& row) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
    rows.push_back(row);
  }));
  const auto is_number = [&](size_t i) {
    const arrow::Type::type id = reader.schema()->field(static_cast<int>(i))->type()->id();
    return arrow::is_numeric(id) || arrow::is_decimal(id);
  };
  const auto rule = [&] {
    const char joint = kMarkdown ? '|' : '+';
    for (size_t i = 0; i < widths.size(); ++i)
      std::cout << joint << std::string(widths[i] + 1, '-')
                << (kMarkdown && is_number(i) ? ':' : '-');
    std::cout << joint << '\n';
  };
  if (!kMarkdown) rule();
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      std::cout << "| " << (is_number(i) ? padding + row[i] : row[i] + padding) << ' ';
    }
    std::cout << "|\n";
    if (&row == &rows.front() || (!kMarkdown && &row == &rows.back())) rule();
  }
  return Status::OK();
}

template <bool kAsArray>
Status WriteJson(RecordBatchReader& reader) {
  bool is_first = true;
  for (const auto& next : reader) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, next);
    ARROW_ASSIGN_OR_RAISE(const auto structs, batch->ToStructArray());
    ARROW_ASSIGN_OR_RAISE(const Row objects, JsonValues(*structs));
    for (const std::string& object : objects) {
      if (kAsArray) std::cout << (std::exchange(is_first, false) ? "[" : ",\n ");
      std::cout << object << (kAsArray ? "" : "\n");
    }
    if (!std::cout) break;
  }
  if (kAsArray) std::cout << (is_first ? "[]\n" : "]\n");
  return Status::OK();
}

Status WriteArrow(RecordBatchReader& reader) {
  arrow::io::StdoutStream out;
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(&out, reader.schema()));
  for (const auto& next : reader) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, next);
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*batch));
  }
  return writer->Close();
}

}  // namespace

const std::map<std::string, Writer>& Writers() {
  static const std::map<std::string, Writer> writers = {
      {"table", WriteGrid<false>},   {"markdown", WriteGrid<true>}, {"csv", WriteSeparated<','>},
      {"tsv", WriteSeparated<'\t'>}, {"json", WriteJson<true>},     {"jsonl", WriteJson<false>},
      {"arrow", WriteArrow},
  };
  return writers;
}

}  // namespace bowstring::shell
