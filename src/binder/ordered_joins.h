// The joins that match rows by their order, as plans of ordinary nodes. Each result has the columns
// that a plain join would have, with the same ids, and may have more.
#pragma once

#include "plan/plan_node.h"

namespace bowstring {

// Matches each left row with the nearest right row for which the condition holds. The condition's
// one inequality between the sides says what is near. JoinSpec explains `follows_row_order`.
Result<PlanPtr> AsOfJoin(const plan::Join& join, const PlanPtr& left, const PlanPtr& right,
                         bool follows_row_order);

// Matches the nth row with the nth, and pads the shorter side with NULL.
PlanPtr PositionalJoin(const PlanPtr& left, const PlanPtr& right);

}  // namespace bowstring
