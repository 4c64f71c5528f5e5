#include "formats/csv/titles.h"

#include <algorithm>
#include <set>
#include <string>

#include "formats/csv/header.h"

namespace bowstring {
namespace {

bool LooksLikeData(const SampleRow& row, SampleRows table) {
  using enum CellKind;
  if (row.cells.size() != table[0].cells.size() || !row.HasValues()) return false;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const auto coarse = [](CellKind kind) { return kind == kYear ? kOtherValue : kind; };
    const CellKind own = coarse(KindOfCell(row.cells[column]));
    if (own != kNothing && own != coarse(UsualKindBelow(table, column))) return false;
  }
  return true;
}

bool IsComment(const SampleRow& row) { return row.cells[0].starts_with('#') && !row.starts_quoted; }

bool IsPhrase(const SampleRow& row) {
  return row.cells[0].find_first_of(" :#") != std::string::npos;
}

bool HasGap(SampleRows above, SampleRows table) {
  return table[0].number > above.back().number + 1;
}

// Whether `table` may start with the header, and `above` be no part of it.
bool MayBeTitles(SampleRows above, SampleRows table, bool is_usual_delimiter) {
  const SampleRow& header = table[0];
  const size_t width = header.cells.size(), filled = header.Filled();
  const bool is_clear = HeaderVotes(table) > 0;
  const std::set<std::string> names(header.cells.begin(), header.cells.end());
  if (2 * filled <= width || 2 * names.size() <= width || (header.HasValues() && !is_clear) ||
      std::ranges::any_of(above, [&](const SampleRow& row) { return LooksLikeData(row, table); }))
    return false;
  const bool has_gap = HasGap(above, table);
  const auto is_lesser = [&](const SampleRow& row) {
    // A column of row labels often has no name.
    const bool is_unlabelled = row.cells.size() == width && row.cells[0].empty();
    return row.Filled() + (is_unlabelled ? 1 : 0) < filled || IsComment(row);
  };
  const SampleRow& top = above[0];
  const bool tops_table = above.size() >= 3 && top.Filled() >= 3 && HeaderVotes(above) > 0;
  if (tops_table ||
      !(is_lesser(top) || top.HasValues() || (has_gap && top.has_space_after_delimiter)))
    return false;
  // A header that is short of a name or two is followed by data, which has values.
  if (is_clear) return has_gap || (is_lesser(top) && !header.HasValues()) || top.Filled() == 1;
  // Otherwise the file may be one column, with the delimiter in some of its texts.
  const auto fits = [&](const SampleRow& row) { return row.cells.size() == width; };
  if (!is_usual_delimiter && !fits(top) && (table.size() < 3 || !std::ranges::all_of(table, fits)))
    return false;
  if (has_gap) return std::ranges::all_of(above, is_lesser);
  // With nothing but words, a title is told from the name of a column by how it is written.
  return std::ranges::all_of(above, [&](const SampleRow& row) {
    if (row.Filled() > 1 || width < 2) return false;
    const bool is_alone = row.cells.size() == 1;
    if (is_alone && header.has_space_after_delimiter) return false;
    return (is_alone && is_usual_delimiter) || IsPhrase(row);
  });
}

// Whether the top row cannot well be the header: of one column whose texts have the delimiter in
// them, or of a table with columns that it does not name.
bool AreCertain(SampleRows above, SampleRows table) {
  const SampleRow& top = above[0];
  const size_t width = table[0].cells.size();
  const int votes = HeaderVotes(table);
  const bool has_gap = HasGap(above, table);
  const bool is_sentence = top.has_space_after_delimiter && !table[0].has_space_after_delimiter;
  const bool is_lone = top.Filled() == 1;
  if (table.size() < 2) return false;
  if (std::ranges::all_of(above, IsComment) && top.cells[0].starts_with("# ") &&
      (width > 1 || votes > 0) && (is_lone || is_sentence))
    return true;
  if (votes <= 0) return has_gap && above.size() == 1 && is_lone && IsPhrase(top);
  // One word above two cells may name a column of texts such as `bolt,M6`.
  const bool is_heading = is_lone && (width > 2 || IsPhrase(top) || above.back().HasValues());
  if (top.cells.size() < width)
    return is_heading || (is_lone && votes > 1) || has_gap || is_sentence || top.HasValues();
  // A spreadsheet pads a title, or the names of groups of columns, to the width of the table.
  if (has_gap) return is_heading || is_sentence || top.HasValues();
  return votes >= 2 && 2 * top.Filled() < width && (width > 3 || IsPhrase(top));
}

}  // namespace

Titles FindTitles(SampleRows rows, bool is_usual_delimiter) {
  constexpr size_t kMostTitles = 40;
  if (StartsWithQuotedNames(rows)) return {};
  const size_t width = UsualWidth(rows.last((rows.size() + 1) / 2));
  for (const bool takes_values : {false, true}) {
    for (size_t count = 1; count < std::min(rows.size(), kMostTitles); ++count) {
      const SampleRow& header = rows[count];
      const SampleRows above = rows.first(count), table = rows.subspan(count);
      if (header.cells.size() == width && header.HasValues() == takes_values &&
          !header.cells[0].starts_with("# ") && MayBeTitles(above, table, is_usual_delimiter))
        return {count, AreCertain(above, table)};
    }
  }
  return {};
}

}  // namespace bowstring
