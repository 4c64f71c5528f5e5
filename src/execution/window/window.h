// Window functions.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// Runs `input` to its end, and gives its `kept` columns and then the calls of `node`, a
// plan::Window.
Result<Pipeline> RunWindow(const PlanPtr& node, Pipeline input, const std::vector<SQLField>& kept,
                           const TaskContext& query);

}  // namespace bowstring
