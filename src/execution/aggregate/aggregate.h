// GROUP BY and aggregate functions.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// Runs `input` to its end. `node` is a plan::Aggregate, and the result has all its columns.
Result<Pipeline> RunAggregate(const PlanPtr& node, Pipeline input, const TaskContext& query);

}  // namespace bowstring
