// What a file may ask of us. docs/limits.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// Of a CSV row or a JSON record, in bytes.
inline constexpr size_t kLongestRecord = 256 << 20;
inline constexpr size_t kMostFileColumns = 100'000;
// Lists, structs and maps within one another, in a column of any format.
inline constexpr int kDeepestFileType = 64;

// These do not name the file. `Blaming` does.
Status TooManyFileColumns();
Status FileTypeTooDeep();
Status CheckFileSchema(const arrow::Schema& schema);

// For a size that a file only claims. Fails if the current query could never hold so much.
Status CheckClaimedSize(int64_t bytes);
// Arrow's pool behind that check, for the libraries that read and write files. Its failures
// are reported as a RootCause.
arrow::MemoryPool* FilePool();
// The same, but a new allocation that fails throws. Parquet's writer ignores the status of some,
// and then writes through a null pointer.
arrow::MemoryPool* ThrowingFilePool();

}  // namespace bowstring
