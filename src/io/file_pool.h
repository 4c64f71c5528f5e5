// Memory for the libraries that read and write files, which allocate whatever a header claims.
#pragma once

#include <cstdint>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// For a size that a file only claims. Fails if the current query could never hold so much.
Status CheckClaimedSize(int64_t bytes);
// Arrow's pool behind that check, for the libraries that read and write files. Its failures
// are recorded in the thread's ErrorCapture.
arrow::MemoryPool* FilePool();
// The same, but a new allocation that fails throws. Parquet's writer ignores the status of some,
// and then writes through a null pointer.
arrow::MemoryPool* ThrowingFilePool();

}  // namespace bowstring
