#include "formats/csv/sample_rows.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "common/identifier.h"
#include "formats/csv/escaping.h"
#include "formats/file_limits.h"
#include "formats/text/dates.h"
#include "formats/text/type_inference.h"
#include "types/text_cursor.h"

namespace bowstring {
namespace {

bool StandsForNothing(std::string_view cell) {
  constexpr auto kNone =
      std::to_array<std::string_view>({"", "na", "n/a", "#n/a", "null", "none", "\\n", "-", "?"});
  return cell.size() <= 4 &&
         std::ranges::any_of(kNone, [&](auto none) { return EqualsIgnoreCase(cell, none); });
}

}  // namespace

size_t SampleRow::Filled() const { return cells.size() - std::ranges::count(cells, std::string()); }

bool SampleRow::HasValues() const { return std::ranges::any_of(cells, LooksLikeValue); }

std::vector<SampleRow> FirstRows(const Tokenizer& tokens, char delimiter) {
  constexpr size_t kRowsLookedAt = 500;
  std::vector<SampleRow> rows;
  for (size_t i = 0; i < tokens.row_count() && rows.size() < kRowsLookedAt; ++i) {
    if (tokens.IsBlank(tokens.row(i))) continue;
    // One cell too many is enough to refuse the file.
    const CellRow cells = tokens.row(i).first(std::min(tokens.row(i).size(), kMostFileColumns + 1));
    SampleRow& row = rows.emplace_back(i);
    row.is_all_quoted = true;
    row.starts_quoted = cells[0].form != Cell::kBare;
    row.has_space_after_delimiter = cells.size() > 1 && tokens.RawText(cells[1]).starts_with(' ');
    for (const Cell cell : cells) {
      const std::string& text = row.cells.emplace_back(TrimCell(tokens.Unescaped(cell)));
      const bool is_bare = cell.form == Cell::kBare;
      row.is_all_quoted &= !is_bare;
      row.has_bare_value |= is_bare && rows.size() == 1 && LooksLikeValue(text);
      row.has_needless_quotes |= !is_bare && !NeedsQuotes(tokens.RawText(cell), delimiter);
    }
  }
  // Quotes above empty rows at the end only mark those as NULLs. The last line break is no row.
  if (rows.size() > 1 && rows.back().number + 2 < tokens.row_count())
    rows.back().has_needless_quotes = false;
  return rows;
}

size_t UsualWidth(SampleRows rows) {
  std::map<size_t, size_t> counts;
  for (const SampleRow& row : rows) ++counts[row.cells.size()];
  return std::ranges::max_element(std::views::reverse(counts), {},
                                  [](const auto& entry) { return entry.second; })
      ->first;
}

bool StartsWithQuotedNames(SampleRows rows) {
  const SampleRow& first = rows[0];
  return first.has_needless_quotes && !first.has_bare_value && first.HasValues() &&
         std::ranges::none_of(rows.subspan(1), &SampleRow::has_needless_quotes) &&
         (rows.size() > 1 || first.cells.size() == 1 || !first.is_all_quoted);
}

bool QuotesNeedlessly(SampleRows rows) {
  return std::ranges::any_of(rows, &SampleRow::has_needless_quotes) && !StartsWithQuotedNames(rows);
}

CellKind KindOfCell(std::string_view cell) {
  if (StandsForNothing(cell)) return CellKind::kNothing;
  if (!LooksLikeValue(cell)) return CellKind::kWord;
  if (cell.size() == 4 && cell >= "1900" && cell <= "2100" && std::ranges::all_of(cell, IsDigit))
    return CellKind::kYear;
  return ParseWrittenDate(cell, false) || ParseWrittenDate(cell, true) ? CellKind::kDate
                                                                       : CellKind::kOtherValue;
}

std::vector<std::string_view> CellsBelow(SampleRows rows, size_t column) {
  constexpr size_t kCompared = 20;
  std::vector<std::string_view> cells;
  for (const SampleRow& row : rows | std::views::drop(1) | std::views::take(kCompared)) {
    if (column < row.cells.size() && !StandsForNothing(row.cells[column]))
      cells.emplace_back(row.cells[column]);
  }
  return cells;
}

CellKind UsualKindBelow(SampleRows rows, size_t column) {
  std::array<size_t, static_cast<size_t>(CellKind::kOtherValue) + 1> counts{};
  for (const std::string_view cell : CellsBelow(rows, column))
    ++counts[static_cast<size_t>(KindOfCell(cell))];
  return static_cast<CellKind>(std::ranges::max_element(counts) - counts.begin());
}

}  // namespace bowstring
