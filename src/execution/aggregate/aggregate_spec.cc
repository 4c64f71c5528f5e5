#include "execution/aggregate/aggregate_spec.h"

#include "common/collections.h"
#include "execution/scan.h"
#include "logical/plan_util.h"

namespace bowstring {

AggregateCall::AggregateCall(const BoundExpr& call) {
  const auto* window = call.As<expr::Window>();
  const expr::Aggregate& aggregate = window != nullptr ? window->call : *call.As<expr::Aggregate>();
  const CallParts parts = PartsOf(call);
  Extend(&inputs, parts.arguments);
  Extend(&inputs, parts.argument_order);
  filter = parts.filter;
  if (aggregate.function->aggregate == nullptr) return;
  kernel =
      WithModifiers(*aggregate.function, Map(inputs, [](const ExprPtr& e) { return e->type(); }),
                    aggregate.distinct, aggregate.order);
}

AggregateSpec::AggregateSpec(PlanPtr plan) : owner(std::move(plan)), sets(node().grouping_sets) {
  ColumnSet filtered;
  for (const Computed& aggregate : node().aggregates) {
    const AggregateCall& call = calls.emplace_back(*aggregate.expr);
    is_order_sensitive |= call.kernel.is_order_sensitive;
    keeps_rows |= call.kernel.keeps_rows;
    if (call.filter) CollectColumns(aggregate.expr, &filtered);
  }
  columns = Map(RowRequest{filtered}.Among(owner->input(0)->schema()), PassThrough);
  const auto add = [&](const ExprPtr& e) { return FindOrAppend(&columns, e); };
  for (const Computed& key : node().groups) {
    all_keys.push_back(all_keys.size());
    key_columns.push_back(add(key.expr));
  }
  for (const AggregateCall& call : calls)
    input_columns.push_back(call.filter ? std::vector<size_t>() : Map(call.inputs, add));
  schema = SQLSchema(Map(columns, std::mem_fn(&Computed::field)));
  if (sets.empty()) sets.push_back(all_keys);
}

}  // namespace bowstring
