// Leaving a data file's deleted rows out of its scans.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/table.h"

namespace bowstring {

// `file` counts its rows, and so does the result. The positions are ascending, distinct and within
// the file.
TablePtr WithoutRows(TablePtr file, std::vector<int64_t> deleted);

}  // namespace bowstring
