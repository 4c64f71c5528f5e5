// Decompressing Snappy, which most Parquet files use and most of a scan's time goes to.
//
// libparquet would do this with libsnappy, into a buffer that it then reuses. Doing it here is
// quicker on the short copies that columns of numbers turn into, and saves copying each page.
#pragma once

#include "formats/parquet/rle.h"
#include "vector/buffer.h"

namespace bowstring {

// No more than the first `most_bytes`. Throws a Failure if the data up to there is malformed.
Buffer DecompressSnappy(Bytes compressed, size_t most_bytes = SIZE_MAX);

}  // namespace bowstring
