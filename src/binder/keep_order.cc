// The keys may have been dropped since the sort, so they are computed below it and carried up:
//
//   Project name, n                  Project name, n
//     Window n                         Sort #key
//       Project name          =>         Project name, n, #key
//         Sort pay                         Window n
//                                            Project name, #key
//                                              Sort #key
//                                                Project *, pay AS #key
#include "binder/keep_order.h"

#include <algorithm>
#include <ranges>

#include "binder/plan_parts.h"
#include "common/collections.h"
#include "plan/plan_util.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

// A subquery becomes a join.
bool Shuffles(const PlanNode& node) {
  bool shuffles = node.Is<plan::Window>();
  ForEachExpr(node, [&](const ExprPtr& e) { shuffles |= e->has_subquery(); });
  return shuffles;
}

bool PassesRowsOn(const PlanNode& node) {
  return node.Is<plan::Project>() || node.Is<plan::Filter>() || node.Is<plan::Alias>() ||
         node.Is<plan::Window>() || node.Is<plan::Unnest>() || node.Is<plan::Limit>() ||
         node.Is<plan::With>();
}

const PlanPtr& RowSource(const PlanNode& node) { return node.inputs().back(); }

// The node over `input`, whose last columns are the keys, with the keys among its own.
PlanPtr Carrying(const PlanNode& node, const PlanPtr& input, const std::vector<SQLField>& keys) {
  if (const auto* project = node.As<plan::Project>()) {
    plan::Project wider = *project;
    Extend(&wider.columns, Map(keys, PassThrough));
    return PlanNode::Make(std::move(wider), {input});
  }
  if (const auto* alias = node.As<plan::Alias>()) {
    std::vector<SQLField> fields = alias->fields;
    Extend(&fields, keys);
    return PlanNode::Make(plan::Alias{alias->name, fields}, {KeepColumns(input, fields)});
  }
  std::vector<PlanPtr> inputs = node.inputs();
  inputs.back() = input;
  return node.WithInputs(std::move(inputs));
}

// Whether the node uses `outer` other than as a key to look its rows up by, which keeps their
// order.
bool PairsRowsWith(const PlanNode& node, const ColumnSet& outer) {
  const auto uses_outer = [&](const ExprPtr& e) { return UsesAny(e, outer); };
  bool pairs = false;
  const auto* filter = node.As<plan::Filter>();
  if (filter == nullptr) {
    ForEachExpr(node, [&](const ExprPtr& e) { pairs |= uses_outer(e); });
    return pairs;
  }
  return std::ranges::any_of(Conjuncts(filter->predicate), [&](const ExprPtr& term) {
    const auto* comparison = term->As<expr::Comparison>();
    const bool is_key = comparison != nullptr && comparison->op == CompareOp::kEqual;
    return !is_key && uses_outer(term);
  });
}

// `above` are the nodes over the sort, the highest first.
PlanWithKeys CarryKeys(const PlanNode& node, const std::vector<const PlanNode*>& above) {
  plan::Sort sort = *node.As<plan::Sort>();
  const std::vector<Computed> computed =
      Map(sort.keys, [](auto& key) { return Compute(key.expr); });
  const std::vector<SQLField> keys = Map(computed, [](const Computed& key) { return key.field; });
  for (size_t i = 0; i < keys.size(); ++i) sort.keys[i].expr = MakeColumn(keys[i]);
  PlanPtr plan = PlanNode::Make(sort, {AppendColumns(node.input(0), computed)});
  for (const PlanNode* step : std::views::reverse(above)) plan = Carrying(*step, plan, keys);
  return {plan, sort.keys};
}

// The rows of `plan`, which is below all of `above`, with their positions there as the key.
PlanWithKeys CarryPositions(const PlanPtr& plan, const std::vector<const PlanNode*>& above) {
  Appended place = AppendRowNumber(plan);
  for (const PlanNode* step : std::views::reverse(above))
    place.plan = Carrying(*step, place.plan, {place.field});
  return {place.plan, {{place.column(), {}}}};
}

// The sort, or the cached rows of a sorted frame, whose order the plan's rows have. Null if there
// is none. `above` gains the nodes on the way there.
PlanPtr FindOrder(PlanPtr node, std::vector<const PlanNode*>* above) {
  for (; PassesRowsOn(*node) && !Shuffles(*node); node = RowSource(*node))
    above->push_back(node.get());
  const auto* scan = node->As<plan::Scan>();
  return node->Is<plan::Sort>() || (scan != nullptr && scan->source->is_sorted) ? node : nullptr;
}

PlanWithKeys CarryOrder(const PlanPtr& order, const std::vector<const PlanNode*>& above) {
  return order->Is<plan::Sort>() ? CarryKeys(*order, above) : CarryPositions(order, above);
}

}  // namespace

PlanWithKeys WithSortKeys(const PlanPtr& plan) {
  std::vector<const PlanNode*> above;
  PlanPtr node = plan;
  for (; PassesRowsOn(*node); node = RowSource(*node)) above.push_back(node.get());
  if (node->Is<plan::Sort>()) return CarryKeys(*node, above);

  const ColumnSet outer = OuterColumns(plan);
  const bool is_joined = std::ranges::any_of(
      above, [&](const PlanNode* step) { return Shuffles(*step) || PairsRowsWith(*step, outer); });
  if (!is_joined || !node->inputs().empty()) return {plan};
  // The rows are numbered where they are made: by the last UNNEST, or else by the source.
  above.clear();
  for (node = plan; PassesRowsOn(*node) && !node->Is<plan::Unnest>(); node = RowSource(*node))
    above.push_back(node.get());
  return CarryPositions(node, above);
}

Relation KeepingOrder(const PlanPtr& input, Relation output) {
  std::vector<const PlanNode*> above;
  PlanPtr node = output.plan;
  for (; node != input && PassesRowsOn(*node); node = RowSource(*node)) above.push_back(node.get());
  if (node != input || std::ranges::none_of(above, [](auto* own) { return Shuffles(*own); }))
    return output;
  const PlanPtr order = FindOrder(node, &above);
  if (order == nullptr) return output;

  const auto [sorted, keys] = CarryOrder(order, above);
  const PlanPtr plan = PlanNode::Make(plan::Sort{keys}, {sorted});
  output.plan = KeepColumns(plan, output.plan->schema().fields());
  return output;
}

Result<Relation> InOrderOf(const Relation& input,
                           const std::function<Result<Relation>(const Relation&)>& step) {
  std::vector<const PlanNode*> above;
  const PlanPtr order = FindOrder(input.plan, &above);
  if (order == nullptr) return step(input);
  const auto [carrying, keys] = CarryOrder(order, above);
  ASSIGN_OR_RETURN(Relation output, step({carrying, input.names}));
  std::vector<SQLField> fields = output.plan->schema().fields();
  std::erase_if(fields,
                [&](const SQLField& field) { return output.names.IndexOf(field.id()) < 0; });
  output.plan = KeepColumns(PlanNode::Make(plan::Sort{keys}, {output.plan}), fields);
  return output;
}

bool IsSorted(const PlanPtr& plan) {
  std::vector<const PlanNode*> above;
  return FindOrder(plan, &above) != nullptr;
}

}  // namespace bowstring
