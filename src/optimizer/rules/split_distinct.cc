// Lets a hash table remove the duplicates of a DISTINCT aggregate, in place of keeping every row.
//
//   Aggregate by [k] count(DISTINCT x), sum(y)   =>   Aggregate by [k] count(x), sum(s)
//                                                       Aggregate by [k, x] sum(y) AS s
#include <arrow/type.h>

#include "optimizer/rules.h"

namespace bowstring {
namespace {

PlanPtr Split(const PlanPtr& node) {
  const auto* original = node->As<plan::Aggregate>();
  if (original == nullptr || original->set_index) return node;
  plan::Aggregate inner, outer;
  for (const Computed& group : original->groups) {
    inner.groups.push_back(Compute(group.expr));
    outer.groups.push_back({group.field, MakeColumn(inner.groups.back().field)});
  }
  std::optional<Computed> value;
  for (const Computed& column : original->aggregates) {
    expr::Aggregate call = *column.expr->As<expr::Aggregate>();
    const std::string& name = call.function->name;
    if (std::exchange(call.distinct, false)) {
      if (column.expr->args().size() != 1 || call.function->aggregate->is_order_sensitive)
        return node;
      if (!value) value = inner.groups.emplace_back(Compute(column.expr->arg(0)));
      if (!value->expr->Equals(*column.expr->arg(0))) return node;
      outer.aggregates.push_back(
          {column.field, BoundExpr::Make(call, {MakeColumn(value->field)}, column.expr->type(),
                                         column.expr->span())});
      continue;
    }
    // The sum of no counts is NULL, not 0, so a count needs groups.
    const bool counts = name == "count" && !original->groups.empty();
    if (!counts && name != "sum" && name != "min" && name != "max") return node;
    inner.aggregates.push_back(Compute(column.expr));
    outer.aggregates.push_back(
        {column.field,
         *MakeCall(counts ? "sum" : name, {MakeColumn(inner.aggregates.back().field)}, {})});
  }
  if (!value) return node;
  return PlanNode::Make(std::move(outer), {PlanNode::Make(std::move(inner), node->inputs())});
}

}  // namespace

PlanPtr SplitDistinct(const PlanPtr& root) { return RewritePlan(root, Split); }

}  // namespace bowstring
