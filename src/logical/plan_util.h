// Walking, rewriting and copying plans.
#pragma once

#include <functional>
#include <unordered_map>

#include "logical/expr_util.h"
#include "logical/plan_node.h"

namespace bowstring {

// The node's own expressions, not those of its inputs.
void ForEachExpr(const PlanNode& node, const std::function<void(const ExprPtr&)>& visit);

// The node with each of its own expressions replaced; the same node if none changes.
Result<PlanPtr> MapExprs(const PlanPtr& node,
                         const std::function<Result<ExprPtr>(const ExprPtr&)>& map);

// The node with each input replaced; the same node if none changes.
Result<PlanPtr> MapInputs(const PlanPtr& node,
                          const std::function<Result<PlanPtr>(const PlanPtr&)>& map);

// Inputs first; does not enter subqueries. Returning the same node means "no change".
Result<PlanPtr> RewritePlan(const PlanPtr& root,
                            const std::function<Result<PlanPtr>(const PlanPtr&)>& rewrite);

// The columns that the plan, subqueries included, uses but does not define: its correlation.
ColumnSet OuterColumns(const PlanPtr& root);

// A copy in which every column and CTE that the plan defines has a new id, so that it can stand
// beside the original. `new_ids`, if given, receives the new id for each old one.
PlanPtr CopyWithNewIds(const PlanPtr& root,
                       std::unordered_map<ColumnId, ColumnId>* new_ids = nullptr);

}  // namespace bowstring
