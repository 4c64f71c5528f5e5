// From an optimized plan to a physical one.
#pragma once

#include "execution/physical_operator.h"

namespace bowstring {

// Chooses the operators, and the columns that each gives. Reads no data. The root gives all of its
// node's columns. It throws a Failure if it is cancelled, or if the plan is too deep.
PhysicalPtr PlanPhysical(const PlanPtr& root);

}  // namespace bowstring
