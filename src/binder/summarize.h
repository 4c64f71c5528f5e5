// Summary statistics of a frame's columns.
#pragma once

#include "bowstring/logical_plan_builder.h"

namespace bowstring {

// A row for each column, from one pass over the input.
LogicalPlanBuilder Summarize(const LogicalPlanBuilder& input);

}  // namespace bowstring
