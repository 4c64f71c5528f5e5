// Choosing the order of inner joins.
#pragma once

#include <vector>

#include "optimizer/estimator.h"

namespace bowstring {

// Joins `inputs` so that all `terms` hold, in the order that is estimated to be cheapest, with the
// smaller side of each join on the right. It makes a cross product only where no term helps.
PlanPtr JoinInBestOrder(const std::vector<PlanPtr>& inputs, const std::vector<ExprPtr>& terms,
                        Estimator* estimator);

}  // namespace bowstring
