// Making, walking, rewriting and copying plans.
#pragma once

#include <functional>
#include <unordered_map>

#include "plan/expr_util.h"
#include "plan/plan_node.h"

namespace bowstring {

// For SQLField::Reach::relation.
inline uint64_t NewRelationId() { return static_cast<uint64_t>(NewColumnId()); }

using IdMap = std::unordered_map<ColumnId, ColumnId>;

Computed PassThrough(const SQLField& field);
// A new column without a name.
Computed Compute(ExprPtr expression);
bool PassesThrough(const Computed& column);
// The position of the column that computes `expression`, which is added if there is none.
size_t FindOrAppend(std::vector<Computed>* columns, const ExprPtr& expression);

// row_number() OVER (PARTITION BY ... ORDER BY ...)
ExprPtr MakeRowNumber(const std::vector<SQLField>& partition, const std::vector<OrderKey>& order);

// `input` itself if there are no terms.
PlanPtr MakeFilter(PlanPtr input, const std::vector<ExprPtr>& terms);
// The input's columns, then `more`.
PlanPtr AppendColumns(PlanPtr input, const std::vector<Computed>& more);
// Just these of the input's columns, in this order; `input` itself if that is what it has.
PlanPtr KeepColumns(PlanPtr input, const std::vector<SQLField>& fields);
PlanPtr MakeJoin(plan::Join::Kind kind, PlanPtr left, PlanPtr right,
                 const std::vector<ExprPtr>& terms = {});

// A join's keys and condition, as terms that must all be true.
std::vector<ExprPtr> JoinTerms(const plan::Join& join);

// The node's own expressions, not those of its inputs.
void ForEachExpr(const PlanNode& node, const std::function<void(const ExprPtr&)>& visit);

// The node with each of its own expressions replaced; the same node if none changes.
PlanPtr MapExprs(const PlanPtr& node, const std::function<ExprPtr(const ExprPtr&)>& map);

// The node with each input replaced; the same node if none changes.
PlanPtr MapInputs(const PlanPtr& node, const std::function<PlanPtr(const PlanPtr&)>& map);

// Parents first; does not enter subqueries.
void VisitPlan(const PlanPtr& root, const std::function<void(const PlanPtr&)>& visit);

// The same, through subqueries too.
void VisitEverything(const PlanPtr& root, const std::function<void(const PlanNode&)>& visit);

// Inputs first; does not enter subqueries. Returning the same node means "no change".
PlanPtr RewritePlan(const PlanPtr& root, const std::function<PlanPtr(const PlanPtr&)>& rewrite);

// The columns that the plan, subqueries included, uses but does not define: its correlation.
ColumnSet OuterColumns(const PlanPtr& root);
// Each use of one of those.
std::vector<ExprPtr> OuterReferences(const PlanPtr& root);

// In every expression of the plan and of its subqueries.
PlanPtr SubstituteColumns(const PlanPtr& root, const ColumnSubstitutes& substitutes);

enum class Spans : uint8_t { kKeep, kDrop };

// A copy in which every column and CTE that the plan defines has a new id, so that it can stand
// beside the original. `new_ids`, if given, receives the new id for each old one.
PlanPtr CopyWithNewIds(const PlanPtr& root, IdMap* new_ids = nullptr, Spans spans = Spans::kKeep);

}  // namespace bowstring
