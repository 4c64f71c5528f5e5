// Finding where the table in a sheet starts, by the rules of the CSV reader.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/excel/sheet_reader.h"
#include "formats/file_set.h"

namespace bowstring {

struct SheetStart {
  std::shared_ptr<const SheetSource> source;
  std::optional<SheetRow> header{};
  // Of the data.
  uint32_t first_row = 0;
};

// One for each file of the table.
Result<std::vector<SheetStart>> FindSheetStarts(const ReadRequest& request,
                                                const ExcelOptions& options);

}  // namespace bowstring
