// The tables that bowstring can read by itself.
#pragma once

#include <memory>
#include <string>

#include "logical/table_provider.h"

namespace bowstring {

// Scans the table's memory in place.
Result<std::shared_ptr<const TableProvider>> MakeArrowTable(std::shared_ptr<arrow::Table> table);

Result<std::shared_ptr<const TableProvider>> OpenParquet(const std::string& path);

Result<std::shared_ptr<const TableProvider>> OpenCsv(const std::string& path);

// Chooses the format by the file's extension.
Result<std::shared_ptr<const TableProvider>> OpenFile(const std::string& path);

}  // namespace bowstring
