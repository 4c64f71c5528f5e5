#include "formats/csv/header.h"

#include <algorithm>
#include <vector>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/text/type_inference.h"
#include "types/text_cursor.h"

namespace bowstring {
namespace {

bool IsCount(std::string_view cell) { return std::ranges::all_of(cell, IsDigit); }

bool IsTruth(std::string_view cell) { return ReadBoolean(cell).has_value(); }

// Counts the columns in which the first row is unlike the rows below, and a value like theirs.
struct Votes {
  int unlike = 0;
  int alike = 0;
  // Of the first: a word above nothing but values, and a year that may be an amount.
  int words = 0;
  int amounts = 0;
};

Votes CountVotes(SampleRows rows) {
  const std::vector<CellKind> kinds = Map(rows[0].cells, KindOfCell);
  const bool years_may_be_names =
      kinds.size() > 1 && std::ranges::count(kinds, CellKind::kOtherValue) == 0;
  Votes votes;
  for (size_t column = 0; column < kinds.size(); ++column) {
    const CellKind own = kinds[column], below = UsualKindBelow(rows, column);
    if (own == CellKind::kNothing || below == CellKind::kNothing ||
        (below == CellKind::kWord && own != CellKind::kYear))
      continue;
    const bool is_unlike =
        own == CellKind::kWord ||
        (own == CellKind::kYear && below != CellKind::kYear && years_may_be_names) ||
        (own == CellKind::kDate && below != CellKind::kDate);
    ++(is_unlike ? votes.unlike : votes.alike);
    const auto all_below = [&](auto holds) {
      return std::ranges::all_of(CellsBelow(rows, column), holds);
    };
    if (own == CellKind::kWord &&
        all_below([](auto cell) { return KindOfCell(cell) != CellKind::kWord; }))
      ++votes.words;
    if (own != CellKind::kYear || !is_unlike) continue;
    const auto is_small = [](std::string_view cell) {
      return TextCursor{cell.substr(cell.starts_with('-') ? 1 : 0)}.While(IsDigit).size() < 3;
    };
    if (all_below(IsCount) ||
        (std::ranges::count(kinds, CellKind::kYear) == 1 && !all_below(is_small)))
      ++votes.amounts;
  }
  return votes;
}

// Whether its values are two or more years, each at most `step` from the last and all one way.
bool IsRunOfYears(const SampleRow& row, int step) {
  std::vector<int64_t> years;
  for (const std::string& cell : row.cells) {
    const CellKind kind = KindOfCell(cell);
    if (kind > CellKind::kYear) return false;
    if (kind == CellKind::kYear) years.push_back(TextCursor{cell}.Number(4, 4));
  }
  const auto runs = [&](int sign) {
    const auto breaks = [&](int64_t a, int64_t b) {
      return sign * (b - a) < 1 || sign * (b - a) > step;
    };
    return std::ranges::adjacent_find(years, breaks) == years.end();
  };
  return years.size() > 1 && (runs(1) || runs(-1));
}

// $5.00 and $12.50 have one pattern, and so have two e-mail addresses. In what could be a name,
// such as A001, only digits may differ.
std::string PatternOf(std::string_view cell) {
  const auto is_of_name = [&](char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == ' '; };
  if (const size_t at = cell.find('@'); at != std::string_view::npos && at > 0) return "@";
  if (cell.find("://") != std::string_view::npos) return "://";
  const auto digits = std::ranges::count_if(cell, IsDigit);
  if (digits == 0) return "";
  // Hashes and UUIDs.
  if (digits >= 8 && cell.size() >= 16 && cell.find(' ') == std::string_view::npos)
    return std::to_string(cell.size());
  const bool is_name = IsLetter(cell[0]) && std::ranges::all_of(cell, is_of_name);
  std::string pattern;
  for (const char c : cell) {
    const char kind = IsDigit(c) ? '9' : (IsLetter(c) && !is_name ? 'a' : c);
    if (is_name || !pattern.ends_with(kind)) pattern += kind;
  }
  return pattern;
}

// For a first row of words above words.
bool IsShapedLikeData(SampleRows rows) {
  int votes = 0;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    if (KindOfCell(rows[0].cells[column]) == CellKind::kNothing) continue;
    const std::string own = PatternOf(rows[0].cells[column]);
    const std::vector<std::string> below = Map(CellsBelow(rows, column), PatternOf);
    const auto alike = std::ranges::count(below, own);
    if (!own.empty() && 2 * alike >= std::ssize(below) && alike > 0) ++votes;
    if (own.empty() && alike == 0 && !below.empty()) --votes;
  }
  return votes > 0;
}

// As pandas writes columns without names.
bool CountsFromZero(const SampleRow& row) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i] != (i == 0 ? "" : std::to_string(i - 1))) return false;
  }
  return row.cells.size() > 1;
}

// Whether its values are 1, 2, 3 or False, True above others, as the names in a pivot table are.
bool HasLabels(SampleRows rows) {
  std::vector<int64_t> labels;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    const std::string& cell = rows[0].cells[column];
    if (KindOfCell(cell) <= CellKind::kWord) continue;
    const std::optional<bool> truth = ReadBoolean(cell);
    const auto is_alike = truth ? IsTruth : IsCount;
    const std::vector<std::string_view> below = CellsBelow(rows, column);
    if (!is_alike(cell) || below.empty() || std::ranges::any_of(below, is_alike)) return false;
    labels.push_back(truth ? *truth : TextCursor{cell}.Number(1, 9));
  }
  const auto breaks = [](int64_t a, int64_t b) { return b != a + 1; };
  return labels.size() > 1 && std::ranges::adjacent_find(labels, breaks) == labels.end();
}

}  // namespace

int HeaderVotes(SampleRows rows) {
  const Votes votes = CountVotes(rows);
  return votes.unlike - votes.alike;
}

std::optional<bool> StartsWithHeader(SampleRows rows, std::span<const std::string> names) {
  const SampleRow& first = rows[0];
  const auto is_name = [&](const std::string& cell) { return ContainsIgnoreCase(names, cell); };
  const auto is_no_value = [&](const auto& cell) {
    return is_name(cell) || KindOfCell(cell) <= CellKind::kYear;
  };
  const bool has_name = std::ranges::any_of(first.cells, is_name);
  if ((has_name && std::ranges::all_of(first.cells, is_no_value)) || CountsFromZero(first) ||
      StartsWithQuotedNames(rows))
    return true;
  const Votes votes = CountVotes(rows);
  if (votes.unlike > 0 && votes.alike == 0) {
    // 2000 may be an amount like those below it.
    if (votes.amounts < votes.unlike || IsRunOfYears(first, 10)) return true;
    return std::nullopt;
  }
  if (has_name || votes.words > 0 || votes.unlike > votes.alike || IsRunOfYears(first, 1) ||
      HasLabels(rows))
    return std::nullopt;
  // Quotes round its values may mark them as names, unless the rows below show a habit.
  if (first.HasValues() && !first.has_bare_value && !(rows.size() > 1 && QuotesNeedlessly(rows)))
    return std::nullopt;
  if (!names.empty() || first.HasValues()) return false;
  return IsShapedLikeData(rows) ? std::nullopt : std::optional(true);
}

bool StartsWithUnits(SampleRows data) {
  if (data.size() < 3 || data[0].cells.size() < 2) return false;
  bool has_word = false;
  for (size_t column = 0; column < data[0].cells.size(); ++column) {
    const CellKind own = KindOfCell(data[0].cells[column]);
    if (own == CellKind::kNothing) continue;
    const auto has_word_too = [&](const SampleRow& row) {
      return column < row.cells.size() && KindOfCell(row.cells[column]) == CellKind::kWord;
    };
    if (own != CellKind::kWord || UsualKindBelow(data, column) <= CellKind::kWord ||
        std::ranges::any_of(data.subspan(1), has_word_too))
      return false;
    has_word = true;
  }
  return has_word;
}

}  // namespace bowstring
