// Keeping the order of sorted rows through a step that would otherwise shuffle them.
#pragma once

#include <functional>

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

// What `step` makes of `input`, sorted as that was. For a step that passes on every column of the
// input's plan, such as a join.
Result<Relation> InOrderOf(const Relation& input,
                           const std::function<Result<Relation>(const Relation&)>& step);

// Whether the plan's rows are in the order of a sort.
bool IsSorted(const PlanPtr& plan);

}  // namespace bowstring
