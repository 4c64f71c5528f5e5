// Deletion vectors: the rows of a data file that are deleted, as a Roaring bitmap.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lake/delta/log_files.h"

namespace bowstring::delta {

// The absolute path of its file. Empty if it is in the log itself.
Result<std::string> DeletionVectorPath(const std::string& root, const DeletionVector& vector);

// Ascending.
Result<std::vector<int64_t>> ReadDeletionVector(const Location& table,
                                                const DeletionVector& vector);

}  // namespace bowstring::delta
