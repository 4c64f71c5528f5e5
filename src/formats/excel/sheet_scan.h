// Scanning a sheet whose layout and types are known.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/excel/survey.h"

namespace bowstring {

struct SheetColumn {
  std::string name;
  LogicalType type;
  // If not, the type holds every cell of the column as it is.
  bool is_declared = false;
  // Among the layout's columns. Nothing if only other files have it.
  std::optional<uint32_t> position{};
};

Result<std::unique_ptr<TableScan>> ScanSheet(std::shared_ptr<const SheetLayout> layout,
                                             std::vector<SheetColumn> columns,
                                             const TaskContext& query);

}  // namespace bowstring
