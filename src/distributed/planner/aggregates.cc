// Each task aggregates its own rows, and only its groups are sent.
//
//   Aggregate by [k] avg(x)   =>   Aggregate by [k'] final_avg(s)
//                                    --- partitioned by k' ---
//                                      Aggregate by [k AS k'] partial_avg(x) AS s
//
// If some call cannot be made in two phases, the rows themselves are partitioned, or gathered.
#include <array>

#include "common/collections.h"
#include "distributed/planner/planner.h"
#include "functions/aggregate/partial.h"
#include "plan/aggregate_calls.h"

namespace bowstring {
namespace {

struct TwoPhases {
  plan::Aggregate partial;
  plan::Aggregate final;
};

// False if the call's states cannot be sent.
bool AddCall(const Computed& column, TwoPhases* phases) {
  const BoundExpr& whole = *column.expr;
  const expr::Aggregate& call = *whole.As<expr::Aggregate>();
  const AggregateModifiers modifiers = ModifiersOf(whole);
  const FunctionPtr partial = BindStep({false, call.function, modifiers});
  if (partial == nullptr) return false;
  const CallParts parts = PartsOf(whole);
  std::vector<ExprPtr> args(parts.arguments.begin(), parts.arguments.end());
  Extend(&args, parts.argument_order);
  if (parts.filter) args.push_back(parts.filter);
  const Computed& states = phases->partial.aggregates.emplace_back(
      Compute(BoundExpr::Make(expr::Aggregate{.function = partial, .has_filter = call.has_filter},
                              std::move(args), partial->result_type, whole.span())));
  phases->final.aggregates.push_back(
      {column.field, BoundExpr::Make(expr::Aggregate{BindStep({true, call.function, modifiers})},
                                     {MakeColumn(states.field)}, whole.type(), whole.span())});
  return true;
}

// The first step groups by all keys, and the second makes the grouping sets.
std::optional<TwoPhases> InTwoPhases(const plan::Aggregate& aggregate) {
  TwoPhases phases{
      .final = {.grouping_sets = aggregate.grouping_sets, .set_index = aggregate.set_index}};
  for (const Computed& group : aggregate.groups) {
    const SQLField key = group.field.WithId(NewColumnId());
    phases.partial.groups.push_back({key, group.expr});
    phases.final.groups.push_back({group.field, MakeColumn(key)});
  }
  for (const Computed& column : aggregate.aggregates) {
    if (!AddCall(column, &phases)) return std::nullopt;
  }
  return phases;
}

// The keys that all rows of a group share: those that are in every grouping set.
std::vector<Computed> CommonKeys(const plan::Aggregate& aggregate) {
  std::vector<Computed> common;
  for (size_t i = 0; i < aggregate.groups.size(); ++i) {
    const auto has_it = [&](const auto& set) { return std::ranges::count(set, i) > 0; };
    if (std::ranges::all_of(aggregate.grouping_sets, has_it)) common.push_back(aggregate.groups[i]);
  }
  return common;
}

std::vector<ExprPtr> ExprsOf(const std::vector<Computed>& columns) {
  return Map(columns, std::mem_fn(&Computed::expr));
}

}  // namespace

StagePlanner::OpenStage StagePlanner::PlaceAggregate(const PlanPtr& node,
                                                     const Requirements& required) {
  const plan::Aggregate& aggregate = *node->As<plan::Aggregate>();
  std::vector<Computed> keys = CommonKeys(aggregate);
  OpenStage open = PlaceInput(node, {.reducers = ReducersBefore(required.reducers, keys)});
  const std::optional<TwoPhases> phases =
      IsGrouped(open, ExprsOf(keys)) ? std::nullopt : InTwoPhases(aggregate);
  if (phases) {
    const double kept = open.rows / estimator_.Rows(node->input(0));
    open = Reduced(std::move(open));
    open.plan = PlanNode::Make(phases->partial, {open.plan});
    open.keys.clear();
    open.rows = std::min(open.rows, estimator_.Rows(node) * kept * options_.workers);
    open.required = {};
    for (const SQLField& field : open.plan->schema().fields())
      open.required.columns.insert(field.id());
    keys = CommonKeys(phases->final);
  }
  open = Grouped(std::move(open), ExprsOf(keys));
  open.plan = PlanNode::Make(phases ? phases->final : aggregate, {open.plan});
  open.keys = KeysAfter(open.keys, keys);
  open.stays_whole = false;
  return open;
}

}  // namespace bowstring
