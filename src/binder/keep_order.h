// Keeping a sorted DataFrame sorted through a step that would otherwise shuffle its rows.
#pragma once

#include "binder/relation.h"

namespace bowstring {

// `output` is what a step has made of `input`. If that was sorted, and the step keeps its rows but
// computes a window or a subquery, this sorts them again by the same keys.
Relation KeepingOrder(const PlanPtr& input, Relation output);

}  // namespace bowstring
