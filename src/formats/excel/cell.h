// The value of a cell. Each cell of a sheet has a type of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/excel/number_formats.h"

namespace bowstring {

enum class CellType : uint8_t {
  kBoolean,
  kInteger,
  kDouble,
  kDate,
  kTimestamp,
  kTime,
  kDuration,
  // An error value such as #N/A is text too.
  kText,
  // A formula whose result the workbook does not have. `integer` is the last column that it fills.
  kUncomputed,
  // A text of which only the index among the shared strings is known so far.
  kSharedString,
};

struct SheetCell {
  CellType type = CellType::kText;
  // Whether fill_merged has copied it from the cell to its left.
  bool is_repeat = false;
  // Whether its formula adds up the cells above it.
  bool is_total = false;
  uint32_t column = 0;
  // Times are in microseconds, and a date is those from 1970 to its start.
  int64_t integer = 0;
  double real = 0;
  std::string text{};

  // Whether it is text that has nothing but spaces.
  bool IsBlank() const;
  // As CAST reads it back.
  std::string ToText() const;
};

struct SheetRow {
  // From 0.
  uint32_t number = 0;
  // In the order of their columns, and without the empty ones.
  std::vector<SheetCell> cells{};

  // Null for an empty cell.
  const SheetCell* Find(uint32_t column) const;
  bool IsBlank() const;
  size_t bytes() const;
};

// The day from which serial numbers count.
enum class DateSystem : uint8_t {
  // Day 1 is 1900-01-01, and day 60 is a 29 February that never was.
  k1900,
  // The same from March 1900 on, but without that day.
  k1900WithoutLeapDay,
  k1904,
};

// Nothing if the text is no number.
std::optional<SheetCell> NumberCell(std::string_view text, NumberFormat format, DateSystem dates);

// For a date, a time or a duration in ISO 8601. What no type holds exactly stays text.
SheetCell IsoDateCell(std::string_view text, NumberFormat format);

}  // namespace bowstring
