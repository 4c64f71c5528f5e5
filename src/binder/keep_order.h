// Keeping the order of sorted rows through a step that would otherwise shuffle them.
#pragma once

#include "binder/relation.h"

namespace bowstring {

struct PlanWithKeys {
  PlanPtr plan;
  std::vector<OrderKey> keys{};
};

// A subquery's plan, with further columns for the keys that its rows are sorted by. If it does not
// sort, and the joins that it becomes could shuffle its source's rows, the key is their position.
PlanWithKeys WithSortKeys(const PlanPtr& plan);

// `output` is what a step has made of `input`. If that was sorted, and the step keeps its rows but
// computes a window or a subquery, this sorts them again by the same keys.
Relation KeepingOrder(const PlanPtr& input, Relation output);

}  // namespace bowstring
