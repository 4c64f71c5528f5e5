// Cells and ranges in A1 notation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bowstring {

inline constexpr uint32_t kSheetColumns = 16'384;
inline constexpr uint32_t kSheetRows = 1'048'576;

// Both count from 0. A range may leave either out, as A:C and 3:10 do.
struct CellReference {
  std::optional<uint32_t> column;
  std::optional<uint32_t> row;
};

// The last cell is part of it.
struct CellRange {
  CellReference first;
  CellReference last;

  bool HasColumn(uint32_t column) const {
    return column >= first.column.value_or(0) && column <= last.column.value_or(column);
  }
};

// B3, $B$3, B or 3. Nothing if it is outside the grid.
std::optional<CellReference> ParseCellReference(std::string_view text);

// B3:D10, B3:D, B:D or 3:10. B3 alone leaves the end open.
std::optional<CellRange> ParseCellRange(std::string_view text);

std::string CellName(uint32_t column, uint32_t row);

}  // namespace bowstring
