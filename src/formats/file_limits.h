// The limits on what a file may hold. docs/limits.md lists these.
#pragma once

#include <cstddef>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// Of a CSV row or a JSON record, in bytes.
inline constexpr size_t kLongestRecord = 256 << 20;
inline constexpr size_t kMostFileColumns = 100'000;
// Lists, structs and maps within one another, in a column of any format.
inline constexpr int kDeepestFileType = 64;

// These do not name the file. CannotRead does.
Status TooManyFileColumns();
Status FileTypeTooDeep();
Status CheckFileSchema(const arrow::Schema& schema);

}  // namespace bowstring
