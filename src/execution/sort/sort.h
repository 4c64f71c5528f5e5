// ORDER BY, with or without a limit.
#pragma once

#include <memory>

#include "execution/pipeline.h"
#include "execution/sort/top_n_threshold.h"
#include "logical/plan_node.h"

namespace bowstring {

// Runs `node`, a plan::Sort. It takes batches of the node's input and evaluates the keys itself.
// Rows with equal keys keep the input's order. `query` outlives the breaker.
//
// A sort with a limit tightens `threshold`, if there is one, as it sees rows. Make it with the
// first key's type and order.
Result<std::unique_ptr<Breaker>> MakeSort(const PlanPtr& node, const QueryContext& query,
                                          std::shared_ptr<TopNThreshold> threshold = nullptr);

}  // namespace bowstring
