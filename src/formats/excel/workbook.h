// Finding a sheet in a workbook, with all that its cells refer to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/excel/cell.h"
#include "io/input_file.h"

namespace bowstring {

struct Sheet {
  InputFile file;
  std::string name{};
  std::string part{};
  // Empty if the workbook has no shared strings.
  std::string strings_part{};
  // By cell style.
  std::vector<NumberFormat> formats{};
  DateSystem dates = DateSystem::k1900;
  // Whether the workbook asks for its formulas to be computed when it is opened. Writers that
  // compute nothing do so, and some of them store 0 as every result.
  bool awaits_calculation = false;

  // Such as "sheet 'May' of 'sales.xlsx'", "row 7 of sheet ..." and "cell B7 of sheet ...".
  std::string Where() const;
  std::string Where(uint32_t row) const;
  std::string Where(uint32_t column, uint32_t row) const;
};

// `wanted` is a name or a position. Without it, just one visible sheet may have values.
Result<Sheet> FindSheet(const InputFile& file, const std::optional<std::string>& wanted);

}  // namespace bowstring
