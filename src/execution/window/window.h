// Window functions.
#pragma once

#include <memory>

#include "execution/pipeline.h"
#include "logical/plan_node.h"

namespace bowstring {

// Runs `node`, a plan::Window. It takes batches of the node's input and evaluates the keys and
// arguments itself. `query` outlives the breaker.
Result<std::unique_ptr<Breaker>> MakeWindow(const PlanPtr& node, const QueryContext& query);

}  // namespace bowstring
