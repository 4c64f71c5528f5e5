// Finishing a grouping whose tables filled up.
#pragma once

#include "execution/aggregate/groups.h"
#include "execution/spill/partitioner.h"

namespace bowstring {

// Takes the rows that come after a table is full.
std::unique_ptr<Partitioner> MakeOverflow(const AggregateSpec& spec, const OperatorMemory& memory);

// The results of the sealed `tables`, which have all keys, and of the rows in `overflow`.
Result<Pipeline> FinishOverflow(const std::shared_ptr<const AggregateSpec>& spec,
                                const std::vector<std::shared_ptr<Groups>>& tables,
                                Partitioner* overflow, const OperatorMemory& memory);

}  // namespace bowstring
