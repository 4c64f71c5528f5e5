// A workbook stores a date as a number. Only the cell's number format tells the two apart.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/excel/zip_archive.h"

namespace bowstring {

// What a number format shows its number as.
enum class NumberFormat : uint8_t { kNumber, kDate, kDateAndTime, kTime, kDuration };

// The format of each cell style, from the part with the styles. Its name is empty if there is none.
Result<std::vector<NumberFormat>> ReadNumberFormats(ZipArchive* archive, const std::string& part);

}  // namespace bowstring
