// Hiding the latency of remote storage, by merging the ranges that a reader announces and fetching
// them before it reads them.
#pragma once

#include <vector>

#include "io/range_file.h"

namespace bowstring {

class TaskContext;

// What one reader or one scan of a file fetches ahead, however much memory there is.
constexpr int64_t kMostBytesAhead = 64 << 20;

// The requests that cover `ranges`, as far as those lie within the file: in order, and disjoint.
std::vector<ByteRange> CoalesceRanges(std::vector<ByteRange> ranges, int64_t file_size,
                                      const FetchPolicy& policy);

// The same bytes for one reader, which calls Prefetch. The result is for one thread at a time, and
// does not outlive `query`. A file without a fetch policy is returned as it is.
RangeFilePtr WithReadAhead(RangeFilePtr file, const TaskContext& query);

// The same for a reader that goes once from the start of the file to its end.
Result<RangeFilePtr> WithSequentialReadAhead(RangeFilePtr file, const TaskContext& query);

}  // namespace bowstring
