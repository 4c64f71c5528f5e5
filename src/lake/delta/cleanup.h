// Removing a table's files: the old ones by VACUUM, and all of them by DROP.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/delta/log.h"

namespace bowstring::delta {

// The files that no version of the last `retention` milliseconds needs, by their absolute paths.
// Without a retention, the table's own applies.
Result<std::vector<std::string>> FindObsoleteFiles(const Location& table,
                                                   std::optional<int64_t> retention);

// In their order, and with the folders that they leave empty.
Status RemoveFiles(const Location& table, const std::vector<std::string>& paths);

// For a table whose last commit, which `dropped` tells, has dropped it. Leaves the files that are
// not the table's.
Status RemoveDropped(const Location& table, const TableState& dropped);

// Fails if the folder has data files that a table there could come to take for its own.
Status CheckHasNoData(const Location& table);

// Those of the log and of partitions within `folder`, which an interrupted writer may have left.
void RemoveEmptyFolders(const Location& table, const std::string& folder);

}  // namespace bowstring::delta
