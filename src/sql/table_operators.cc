// Planning the queries that are made of one table or query: PIVOT, UNPIVOT, DESCRIBE and SUMMARIZE.
#include <ranges>
#include <unordered_set>

#include "binder/summarize.h"
#include "sql/planner.h"

namespace bowstring {

Result<Relation> SqlPlanner::PlanTableOperator(const ast::Query& query, Binder* outer) {
  const Builder builder(environment_, outer);
  if (const auto* pivot = query.As<ast::Pivot>()) {
    ASSIGN_OR_RETURN(const Relation input, PlanFrom(pivot->from, outer));
    return builder.Pivot(input, pivot->clauses,
                         [this](const PlanPtr& values) { return FindValues(values); });
  }
  if (const auto* unpivot = query.As<ast::Unpivot>()) {
    ASSIGN_OR_RETURN(const Relation input, PlanFrom(unpivot->from, outer));
    return builder.Unpivot(input, unpivot->clauses);
  }
  const auto& description = *query.As<ast::Description>();
  ASSIGN_OR_RETURN(const Relation input, Plan(*description.query, outer));
  if (!description.has_statistics) return resolver_->Describe(input);
  ASSIGN_OR_RETURN(const Relation summary, SummarizeWithQuartiles(input));
  return Builder::Alias(summary, {});
}

// The plan runs by itself, so it takes the definitions of the CTEs that it reads along.
Result<std::optional<std::vector<Value>>> SqlPlanner::FindValues(PlanPtr plan) {
  std::unordered_set<CteId> read;
  const auto note_reads = [&](const PlanPtr& part) {
    VisitEverything(part, [&](const PlanNode& node) {
      if (const auto* scan = node.As<plan::CteScan>()) read.insert(scan->id);
    });
  };
  note_reads(plan);
  bool is_repeated = false;
  for (const VisibleCte& visible : std::views::reverse(ctes_)) {
    if (visible.unready || !read.contains(visible.cte.id)) continue;
    is_repeated = visible.is_recursive;
    if (is_repeated) break;
    note_reads(visible.cte.plan);
    plan = PlanNode::Make(plan::With{visible.cte.id, visible.cte.name}, {visible.cte.plan, plan});
  }
  if (!is_repeated && OuterColumns(plan).empty()) return resolver_->RunWhilePlanning(plan);
  return Error(ErrorCode::kInvalidQuery, "the columns of this PIVOT would differ for each ",
               is_repeated ? "round of the recursion" : "row of the outer query")
      .Hint("list the values after IN")
      .ToStatus();
}

}  // namespace bowstring
