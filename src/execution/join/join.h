// Every kind of join, in any amount of memory.
#pragma once

#include <functional>

#include "execution/scan.h"

namespace bowstring {

// Opens the left (0) or right (1) input.
using InputOpener = std::function<Result<Pipeline>(size_t side, RowRequest request)>;

// Runs the right input to its end, and then opens the left. `node` is a plan::Join.
Result<Pipeline> RunJoin(const PlanNode& node, const RowRequest& wanted, const InputOpener& open,
                         const TaskContext& query);

}  // namespace bowstring
