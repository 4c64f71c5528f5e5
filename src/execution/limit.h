// LIMIT and OFFSET.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// Stops the input as soon as it has the rows.
Result<Pipeline> RunLimit(Pipeline input, const plan::Limit& limit, const TaskContext& query);

}  // namespace bowstring
