#include "formats/csv/header.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/text/dates.h"
#include "formats/text/reading.h"
#include "functions/convert/text_cursor.h"

namespace bowstring {
namespace {

enum Look : uint8_t { kNothing, kWord, kYear, kDate, kOtherValue };

Look LookOf(const std::string& cell) {
  for (const char* none : {"", "na", "n/a", "#n/a", "null", "none", "\\n", "-", "?"}) {
    if (EqualsIgnoreCase(cell, none)) return kNothing;
  }
  if (!LooksLikeValue(cell)) return kWord;
  if (cell.size() == 4 && cell >= "1900" && cell <= "2100" && std::ranges::all_of(cell, IsDigit))
    return kYear;
  return ParseWrittenDate(cell, false) || ParseWrittenDate(cell, true) ? kDate : kOtherValue;
}

// What most of the first cells of a column look like.
Look LookBelow(SampleRows rows, size_t column) {
  constexpr size_t kCompared = 20;
  std::array<size_t, kOtherValue + 1> counts{};
  for (const SampleRow& row : rows | std::views::drop(1) | std::views::take(kCompared)) {
    if (column < row.cells.size()) ++counts[LookOf(row.cells[column])];
  }
  counts[kNothing] = 0;
  return static_cast<Look>(std::ranges::max_element(counts) - counts.begin());
}

size_t Filled(const SampleRow& row) {
  return row.cells.size() - std::ranges::count(row.cells, std::string());
}

bool HasValues(const SampleRow& row) { return std::ranges::any_of(row.cells, LooksLikeValue); }

// Each column in which the first row is unlike the others counts for its being the header, and each
// in which it is a value like theirs against.
int HeaderVotes(SampleRows rows) {
  const std::vector<Look> looks = Map(rows[0].cells, LookOf);
  const bool years_may_be_names = looks.size() > 1 && std::ranges::count(looks, kOtherValue) == 0;
  int votes = 0;
  for (size_t column = 0; column < looks.size(); ++column) {
    const Look own = looks[column], below = LookBelow(rows, column);
    if (own == kNothing || below == kNothing || (below == kWord && own != kYear)) continue;
    const bool is_unlike = own == kWord || (own == kYear && below != kYear && years_may_be_names) ||
                           (own == kDate && below != kDate);
    votes += is_unlike ? 1 : -1;
  }
  return votes;
}

// As pandas writes columns without names.
bool CountsFromZero(const SampleRow& row) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i] != (i == 0 ? "" : std::to_string(i - 1))) return false;
  }
  return row.cells.size() > 1;
}

bool LooksLikeData(const SampleRow& row, SampleRows table) {
  if (row.cells.size() != table[0].cells.size() || !HasValues(row)) return false;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const auto coarse = [](Look look) { return look == kYear ? kOtherValue : look; };
    const Look own = coarse(LookOf(row.cells[column]));
    if (own != kNothing && own != coarse(LookBelow(table, column))) return false;
  }
  return true;
}

// Whether `table` starts with the header, and `above` is no part of it.
bool AreTitles(SampleRows above, SampleRows table, bool is_usual_delimiter) {
  const SampleRow& header = table[0];
  const size_t width = header.cells.size(), filled = Filled(header);
  const bool is_clear = HeaderVotes(table) > 0;
  const std::set<std::string> names(header.cells.begin(), header.cells.end());
  if (2 * filled <= width || 2 * names.size() <= width || (HasValues(header) && !is_clear) ||
      std::ranges::any_of(above, [&](const SampleRow& row) { return LooksLikeData(row, table); }))
    return false;
  const bool has_gap = header.number > above.back().number + 1;
  const auto is_lesser = [&](const SampleRow& row) {
    // A column of row labels often has no name.
    const bool is_unlabelled = row.cells.size() == width && row.cells[0].empty();
    return Filled(row) + (is_unlabelled ? 1 : 0) < filled || row.cells[0].starts_with('#');
  };
  const SampleRow& top = above[0];
  const bool tops_table = above.size() >= 3 && Filled(top) >= 3 && HeaderVotes(above) > 0;
  if (tops_table ||
      !(is_lesser(top) || HasValues(top) || (has_gap && top.has_space_after_delimiter)))
    return false;
  // A header that is short of a name or two is followed by data, which has values.
  if (is_clear) return has_gap || (is_lesser(top) && !HasValues(header)) || Filled(top) == 1;
  // Otherwise the file may be one column, with the delimiter in some of its texts.
  const auto fits = [&](const SampleRow& row) { return row.cells.size() == width; };
  if (!is_usual_delimiter && !fits(top) && (table.size() < 3 || !std::ranges::all_of(table, fits)))
    return false;
  if (has_gap) return std::ranges::all_of(above, is_lesser);
  // With nothing but words, a title is told from the name of a column by how it is written.
  return std::ranges::all_of(above, [&](const SampleRow& row) {
    if (Filled(row) > 1 || width < 2) return false;
    const bool is_alone = row.cells.size() == 1;
    if (is_alone && header.has_space_after_delimiter) return false;
    return (is_alone && is_usual_delimiter) ||
           row.cells[0].find_first_of(" :#") != std::string::npos;
  });
}

}  // namespace

size_t UsualWidth(SampleRows rows) {
  std::map<size_t, size_t> counts;
  for (const SampleRow& row : rows) ++counts[row.cells.size()];
  return std::ranges::max_element(std::views::reverse(counts), {},
                                  [](const auto& entry) { return entry.second; })
      ->first;
}

size_t CountTitles(SampleRows rows, bool is_usual_delimiter) {
  constexpr size_t kMostTitles = 40;
  const size_t width = UsualWidth(rows.last((rows.size() + 1) / 2));
  for (const bool takes_values : {false, true}) {
    for (size_t count = 1; count < std::min(rows.size(), kMostTitles); ++count) {
      const SampleRow& header = rows[count];
      if (header.cells.size() == width && HasValues(header) == takes_values &&
          !header.cells[0].starts_with("# ") &&
          AreTitles(rows.first(count), rows.subspan(count), is_usual_delimiter))
        return count;
    }
  }
  return 0;
}

bool StartsWithHeader(SampleRows rows, std::span<const std::string> names) {
  const auto is_name = [&](const std::string& cell) { return ContainsIgnoreCase(names, cell); };
  if (std::ranges::any_of(rows[0].cells, is_name) || HeaderVotes(rows) > 0 ||
      CountsFromZero(rows[0]))
    return true;
  return names.empty() && !HasValues(rows[0]);
}

bool StartsWithUnits(SampleRows data) {
  if (data.size() < 3 || data[0].cells.size() < 2) return false;
  bool has_word = false;
  for (size_t column = 0; column < data[0].cells.size(); ++column) {
    const Look own = LookOf(data[0].cells[column]);
    if (own == kNothing) continue;
    const auto has_word_too = [&](const SampleRow& row) {
      return column < row.cells.size() && LookOf(row.cells[column]) == kWord;
    };
    if (own != kWord || LookBelow(data, column) <= kWord ||
        std::ranges::any_of(data.subspan(1), has_word_too))
      return false;
    has_word = true;
  }
  return has_word;
}

}  // namespace bowstring
