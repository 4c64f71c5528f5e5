// Finishing a grouping whose tables filled up.
#pragma once

#include "execution/aggregate/aggregate_hash_table.h"
#include "execution/spill/partitioner.h"

namespace bowstring {

// Takes the rows that come after a table is full.
std::unique_ptr<Partitioner> MakeSpillPartitioner(const AggregateSpec& spec,
                                                  const OperatorMemory& memory);

// The results of the sealed `tables`, which have all keys, and of the rows in `spill`.
Result<Pipeline> FinishSpilledAggregate(
    const std::shared_ptr<const AggregateSpec>& spec,
    const std::vector<std::shared_ptr<AggregateHashTable>>& tables, Partitioner* spill,
    const OperatorMemory& memory);

}  // namespace bowstring
