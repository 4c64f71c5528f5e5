// Noticing a last row of totals. Read as data, it would double every sum.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

namespace bowstring {

// The last rows of a table: at least one.
struct TableEnd {
  size_t rows;
  size_t columns;
  // Whether they are all its rows.
  bool is_whole;
  // Trimmed, and empty for NULL.
  std::function<std::string(size_t row, size_t column)> text;
  // For messages: the place of the last row, and a column as in `column "item"`.
  std::function<std::string()> where;
  std::function<std::string(size_t column)> column;
  // A column whose last cell is known to add up the others, whatever the row's label is.
  std::optional<size_t> summed_column{};
};

bool IsLabelOfTotal(std::string_view text);

// Whether to leave out the last row. Fails if it looks like totals and the option is not set.
Result<bool> SkipsTotal(const TableEnd& end, std::optional<bool> skip_total);

}  // namespace bowstring
