// The options of the Excel reader. Where one is not set, the workbook decides.
#pragma once

#include <optional>
#include <string>

#include "formats/csv/options.h"
#include "formats/excel/cell_range.h"

namespace bowstring {

// What to give for a formula whose result the workbook does not have.
enum class Uncomputed : uint8_t { kError, kNull, kStored };

struct ExcelOptions : TableOptions {
  explicit ExcelOptions(OptionReader* options);

  // Its name, or else its position from 1.
  std::optional<std::string> sheet;
  CellRange range;
  // Whether all cells of a merged area have its value. Otherwise only the first does.
  bool fill_merged = false;
  Uncomputed uncomputed = Uncomputed::kError;
  // These are for text in a column whose type is declared.
  TimeFormats formats;
  std::optional<bool> decimal_comma;
};

}  // namespace bowstring
