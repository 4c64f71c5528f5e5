// Rewriting a plan into one that the executor can run, and run fast.
#pragma once

#include "bowstring/options.h"
#include "plan/plan_node.h"

namespace bowstring {

// The result has the same columns, ids and order, and holds no subquery expression, lateral join,
// Alias, Distinct or set operation other than UNION ALL. With `options.optimizer` off, only that
// lowering is done, and join keys are found.
Result<PlanPtr> Optimize(const PlanPtr& plan, const SessionOptions& options);

// Fails unless each of `options.disabled_rules` is a rule that can be left out.
Status CheckDisabledRules(const SessionOptions& options);

}  // namespace bowstring
