#include "formats/csv/rows.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/csv/escaping.h"
#include "formats/csv/stray_quotes.h"
#include "formats/csv/totals.h"
#include "formats/text/type_inference.h"

namespace bowstring {

Status CsvRows::Load(Chunk chunk) { return Load(std::move(chunk), options_.ignore_errors); }
Status CsvRows::LoadWhatFits(Chunk chunk) { return Load(std::move(chunk), true); }

Status CsvRows::Load(Chunk chunk, bool drops_broken) {
  chunk_ = std::move(chunk);
  RETURN_IF_ERROR(chunk_.CheckUtf8());
  tokens_.Split(chunk_.text.substr(chunk_.is_first ? layout_.SkippedBytes(chunk_.text) : 0));
  rows_.clear();
  size_t end = tokens_.row_count();
  // The line break that was added to the file makes no row.
  if (chunk_.is_last && end > 0 && tokens_.row(end - 1).size() == 1 &&
      tokens_.IsBlank(tokens_.row(end - 1)))
    --end;
  if (tokens_.has_multiline_cells() && layout_.dialect.delimiter == '\t' && !options_.quote)
    RETURN_IF_ERROR(CheckStrayQuotes(chunk_, tokens_, layout_.width));
  for (size_t i = chunk_.is_first ? layout_.skipped_rows : 0; i < end;) {
    const CellRow row = tokens_.row(i);
    if (IsBlank(row)) {
      i = TakeBlankRows(i, end);
      continue;
    }
    if (Fits(row))
      rows_.push_back(row);
    else if (!drops_broken)
      return Explain(row);
    ++i;
  }
  return chunk_.is_last && !rows_.empty() ? CheckTotal() : Status::OK();
}

bool CsvRows::IsBlank(CellRow row) const {
  if (!tokens_.IsBlank(row)) return false;
  const auto is_empty = [](Cell cell) { return cell.size == 0; };
  return options_.trim || row.size() != layout_.width || std::ranges::all_of(row, is_empty);
}

// At the end of a file, blank rows are mostly a spreadsheet's unused rows or an editor's empty
// lines. Where they are NULLs, our writer quotes every cell of the row above, and it writes no CR.
bool CsvRows::EndsInNulls(size_t first_blank) const {
  const char* const start = tokens_.RawText(tokens_.row(first_blank)[0]).data();
  if (chunk_.text.find('\r', start - chunk_.text.data()) != std::string_view::npos) return false;
  const auto is_marked = [](Cell cell) { return cell.form != Cell::kBare || cell.size == 0; };
  return first_blank == (chunk_.is_first ? layout_.skipped_rows : 0) ||
         (!layout_.quotes_all && std::ranges::all_of(tokens_.row(first_blank - 1), is_marked));
}

// Blank rows with a cell for each column are NULLs. Among shorter lines they are spacing.
size_t CsvRows::TakeBlankRows(size_t first, size_t end) {
  bool are_nulls = true;
  size_t next = first;
  for (; next < end && IsBlank(tokens_.row(next)); ++next) {
    const CellRow row = tokens_.row(next);
    are_nulls &= row.size() == layout_.width && (row.size() > 1 || row[0].size == 0);
  }
  if (chunk_.is_last && next == end) are_nulls &= EndsInNulls(first);
  if (!options_.skip_empty_rows.value_or(!are_nulls)) {
    for (size_t i = first; i < next; ++i) rows_.push_back(tokens_.row(i));
  }
  return next;
}

bool CsvRows::Fits(CellRow row) const {
  if (tokens_.has_broken_cells() && std::ranges::any_of(row, &Cell::is_broken)) return false;
  const size_t columns = layout_.names.size();
  if (row.size() <= columns) return row.size() == columns || options_.null_padding;
  return row.size() == layout_.width && std::ranges::all_of(row.subspan(columns), [&](Cell cell) {
           return TrimCell(tokens_.RawText(cell)).empty();
         });
}

Status CsvRows::Explain(CellRow row) const {
  const size_t columns = layout_.names.size();
  const auto name_of = [&](size_t column) {
    return column < columns ? Quoted(layout_.names[column]) : std::to_string(column + 1);
  };
  if (const auto broken = std::ranges::find_if(row, &Cell::is_broken); broken != row.end()) {
    const std::string_view text = tokens_.RawText(*broken);
    return Error(ErrorCode::kInvalidFile, "column ", name_of(broken - row.begin()), " has ",
                 Excerpt(text), " on ", chunk_.Where(text))
        .Detail(broken->form == Cell::kNeverClosed ? "its quote is never closed"
                                                   : "text follows its closing quote")
        .Hint("set escape = '\\' or quote = '', or ignore_errors = true to drop such rows")
        .ToStatus();
  }
  Error error(ErrorCode::kInvalidFile, chunk_.Where(tokens_.RawText(row[0])), " has ", row.size(),
              row.size() == 1 ? " cell" : " cells", " where ", columns, " belong");
  if (row.size() < columns) {
    return error
        .Detail("column ", name_of(row.size()), " is missing, after ",
                Excerpt(tokens_.RawText(row.back())))
        .Hint(
            "set null_padding = true to fill such rows, ignore_errors = true to drop them, or skip "
            "if the header is further down")
        .ToStatus();
  }
  return error
      .Detail("column ", name_of(columns), " has ", Excerpt(tokens_.RawText(row[columns])),
              ", after the last, which is ", name_of(columns - 1))
      .Hint("set delim, set skip if the header is further down, or ignore_errors = true")
      .ToStatus();
}

// A spreadsheet's notes under the totals are saved as rows with one value each.
size_t CsvRows::RowsBeforeNotes() const {
  constexpr size_t kMostNotes = 16;
  for (size_t end = rows_.size(); end > 0 && rows_.size() - end <= kMostNotes; --end) {
    size_t values = 0;
    for (size_t column = 0; column < layout_.names.size() && values < 2; ++column) {
      const std::string text(ValueText(end - 1, column));
      if (text.empty()) continue;
      if (values++ == 0 && IsLabelOfTotal(text)) return end;
      if (LooksLikeValue(text)) return rows_.size();
    }
    if (values > 1 || layout_.names.size() == 1) break;
  }
  return rows_.size();
}

Status CsvRows::CheckTotal() {
  const size_t rows = RowsBeforeNotes();
  const TableEnd end{rows,
                     layout_.names.size(),
                     chunk_.is_first,
                     [&](size_t row, size_t column) { return std::string(ValueText(row, column)); },
                     [&] { return chunk_.Where(tokens_.RawText(rows_[rows - 1][0])); },
                     [&](size_t column) { return "column " + Quoted(layout_.names[column]); }};
  ASSIGN_OR_RETURN(const bool is_left_out, SkipsTotal(end, options_.skip_total));
  if (is_left_out) rows_.resize(rows - 1);
  return Status::OK();
}

void CsvRows::Keep(Selection rows) {
  rows_ = Map(rows, [&](RowIndex row) { return rows_[row]; });
}

bool CsvRows::IsNullText(std::string_view text) const {
  return std::ranges::find(options_.null_texts, text) != options_.null_texts.end();
}

Vector CsvRows::Texts(size_t column, size_t first, Selection rows) const {
  Vector texts = Vector::Uninitialized(PhysicalType::kString, rows.size());
  auto* out = texts.mutable_values<StringRef>();
  // Long strings are copied, or a few rows that a query keeps would pin all their chunks.
  StringHeap heap;
  const bool has_null_texts = !options_.null_texts.empty();
  const bool quoted_nulls = options_.quoted_nulls.value_or(layout_.quotes_all);
  for (size_t i = 0; i < rows.size(); ++i) {
    const CellRow row = rows_[first + rows[i]];
    const Cell cell = column < row.size() ? row[column] : Cell{0, 0, Cell::kBare};
    std::string_view text = tokens_.RawText(cell);
    const bool is_bare = cell.form == Cell::kBare;
    if (is_bare && options_.trim) text = TrimCell(text);
    const auto value_of = [&](std::string_view written) {
      return options_.escape_formulas ? WithoutFormulaEscape(written) : written;
    };
    if (cell.form == Cell::kEscaped)
      out[i] = heap.Add(value_of(tokens_.Unescaped(cell)));
    else if (const std::string_view value = value_of(text); value.size() <= StringRef::kInlineSize)
      out[i] = StringRef::FromPadded(value.data(), value.size());
    else
      out[i] = heap.Add(value);
    if ((is_bare || quoted_nulls) && (text.empty() || (has_null_texts && IsNullText(text))))
      texts.SetNull(i);
  }
  texts.KeepAlive(heap.owner());
  return texts;
}

}  // namespace bowstring
