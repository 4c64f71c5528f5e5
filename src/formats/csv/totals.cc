#include "formats/csv/totals.h"

#include <cmath>

#include <re2/re2.h>

#include "formats/text/chunk_stream.h"
#include "formats/text/numbers.h"
#include "formats/text/type_inference.h"

namespace bowstring {
namespace {

bool EndsInSum(const TableEnd& end, size_t column, char decimal_mark) {
  const auto total = ReadWrittenDouble(end.text(end.rows - 1, column), decimal_mark);
  double sum = 0;
  for (size_t row = 0; total && row + 1 < end.rows; ++row)
    sum += ReadWrittenDouble(end.text(row, column), decimal_mark).value_or(0);
  // The rows may have been rounded.
  return total && std::abs(sum - *total) <= std::abs(sum) / 1000;
}

bool EndsUnlikeData(const TableEnd& end, size_t labelled) {
  const size_t last = end.rows - 1;
  // Of a long file, the rows to add up are no longer at hand.
  if (!end.is_whole || LooksLikeValue(end.text(last - 1, labelled))) return true;
  for (size_t column = 0; column < end.columns; ++column) {
    if ((end.text(last, column).empty() && !end.text(last - 1, column).empty()) ||
        EndsInSum(end, column, '.') || EndsInSum(end, column, ','))
      return true;
  }
  return false;
}

Status LooksLikeTotals(const TableEnd& end, size_t column, std::string_view content) {
  return Error(ErrorCode::kAmbiguousFile, end.where(), " looks like a row of totals")
      .Detail(end.column(column), " has ", content)
      .Hint("set skip_total = true to leave it out, or false to keep it")
      .ToStatus();
}

}  // namespace

bool IsLabelOfTotal(std::string_view text) {
  static const RE2 total("(?i)(grand )?(totals?|sum):?");
  return RE2::FullMatch(text, total);
}

Result<bool> SkipsTotal(const TableEnd& end, std::optional<bool> skip_total) {
  const size_t last = end.rows - 1;
  size_t labelled = 0;
  while (labelled + 1 < end.columns && end.text(last, labelled).empty()) ++labelled;
  const std::string label = end.text(last, labelled);
  if (!end.summed_column && !IsLabelOfTotal(label)) return false;
  if (skip_total) return *skip_total;
  if (end.summed_column)
    return LooksLikeTotals(end, *end.summed_column, "a formula over the rows above");
  for (size_t row = 0; row < last; ++row) {
    if (end.text(row, labelled) == label) return false;
  }
  if (last == 0 || !EndsUnlikeData(end, labelled)) return false;
  return LooksLikeTotals(end, labelled, Excerpt(label));
}

}  // namespace bowstring
