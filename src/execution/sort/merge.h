// Merging sorted runs that are on disk.
#pragma once

#include <vector>

#include "execution/pipeline.h"
#include "execution/sort/ordering.h"
#include "execution/spill/blocks.h"

namespace bowstring {

// A run's blocks should be about this share of a thread's work, as a merge holds some of each run.
inline constexpr size_t kMostRunsMerged = 64;

// The first `limit` rows of all runs, none of which is empty. Ties go to the earlier run.
Result<Pipeline> MergeRuns(std::vector<Blocks> runs, const SQLSchema& schema,
                           const Ordering& ordering, size_t limit, const OperatorMemory& memory);

}  // namespace bowstring
