// Lets a hash table remove the duplicates of a DISTINCT aggregate, in place of keeping every row.
//
//   Aggregate by [k] count(DISTINCT x), sum(y)   =>   Aggregate by [k] count(x), sum(s)
//                                                       Aggregate by [k, x] sum(y) AS s
//
// With several DISTINCT arguments there is one such pair for each, joined on the groups.
#include <arrow/type.h>

#include "common/collections.h"
#include "optimizer/rules.h"

namespace bowstring {
namespace {

bool IsDistinct(const Computed& column) { return column.expr->As<expr::Aggregate>()->distinct; }

// The function that combines a call's results on parts of a group, if there is one.
std::optional<std::string> Combiner(const Computed& column, bool has_groups) {
  const BoundFunction& function = *column.expr->As<expr::Aggregate>()->function;
  if (function.is_user_defined) return std::nullopt;
  const std::string& name = function.name;
  if (name == "min" || name == "max") return name;
  if (name == "sum") {
    // A part of a sum of wide values can overflow where the whole does not.
    constexpr int kSpareDigits = 9;
    const TypePtr& type = column.expr->arg(0)->type();
    const bool has_room =
        IsFloating(type) || ((IsInteger(type) || IsDecimal(type)) &&
                             PrecisionOf(type) + kSpareDigits <= PrecisionOf(column.expr->type()));
    if (has_room) return name;
  }
  // The sum of no counts is NULL, not 0.
  if (name == "count" && has_groups) return "sum";
  return std::nullopt;
}

// Calls that one pass can compute: in two levels if there is a `distinct` argument.
struct Part {
  ExprPtr distinct;
  std::vector<Computed> calls;
};

// Empty if the aggregation is better left as it is.
std::vector<Part> Partition(const plan::Aggregate& aggregate) {
  std::vector<Part> parts;
  std::vector<Computed> others;
  for (const Computed& column : aggregate.aggregates) {
    if (!IsDistinct(column)) {
      others.push_back(column);
      continue;
    }
    if (column.expr->args().size() != 1 ||
        column.expr->As<expr::Aggregate>()->function->aggregate->is_order_sensitive)
      return {};
    const ExprPtr& argument = column.expr->arg(0);
    auto part =
        std::ranges::find_if(parts, [&](const Part& p) { return p.distinct->Equals(*argument); });
    if (part == parts.end()) part = parts.insert(part, {argument});
    part->calls.push_back(column);
  }
  if (parts.empty()) return {};
  const auto combines = [&](const Computed& column) {
    return Combiner(column, !aggregate.groups.empty()).has_value();
  };
  Extend(std::ranges::all_of(others, combines) ? &parts[0].calls : &parts.emplace_back().calls,
         others);
  return parts;
}

PlanPtr Aggregated(const std::vector<Computed>& groups, const Part& part, const PlanPtr& input) {
  if (part.distinct == nullptr) return PlanNode::Make(plan::Aggregate{groups, part.calls}, {input});
  plan::Aggregate inner, outer;
  for (const Computed& group : groups) {
    inner.groups.push_back(Compute(group.expr));
    outer.groups.push_back({group.field, MakeColumn(inner.groups.back().field)});
  }
  const ExprPtr value = MakeColumn(inner.groups.emplace_back(Compute(part.distinct)).field);
  for (const Computed& column : part.calls) {
    if (IsDistinct(column)) {
      const expr::Aggregate call{column.expr->As<expr::Aggregate>()->function};
      outer.aggregates.push_back(
          {column.field, BoundExpr::Make(call, {value}, column.expr->type(), column.expr->span())});
    } else {
      const ExprPtr partial = MakeColumn(inner.aggregates.emplace_back(Compute(column.expr)).field);
      outer.aggregates.push_back(
          {column.field, *MakeCall(*Combiner(column, !groups.empty()), {partial}, {})});
    }
  }
  return PlanNode::Make(std::move(outer), {PlanNode::Make(std::move(inner), {input})});
}

PlanPtr JoinParts(const PlanPtr& node, const std::vector<Part>& parts) {
  const std::vector<Computed>& groups = node->As<plan::Aggregate>()->groups;
  const plan::With with{NewCteId(), "input"};
  const std::vector<SQLField>& inputs = node->input(0)->schema().fields();
  PlanPtr joined;
  for (const Part& part : parts) {
    plan::CteScan read{with.id, with.name};
    ColumnSubstitutes substitutes;
    for (const SQLField& field : inputs) {
      read.sources.push_back(field.id());
      substitutes[field.id()] = MakeColumn(read.fields.emplace_back(field.WithId(NewColumnId())));
    }
    std::vector<Computed> own_groups = groups;
    std::vector<ExprPtr> same_group;
    for (size_t i = 0; i < groups.size() && joined != nullptr; ++i) {
      own_groups[i] = Compute(groups[i].expr);
      same_group.push_back(MakeComparison(CompareOp::kNotDistinct, MakeColumn(groups[i].field),
                                          MakeColumn(own_groups[i].field)));
    }
    const PlanPtr next = SubstituteColumns(
        Aggregated(own_groups, part, PlanNode::Make(std::move(read))), substitutes);
    joined = joined ? MakeJoin(plan::Join::Kind::kInner, joined, next, same_group) : next;
  }
  return InlineCtes(
      PlanNode::Make(with, {node->input(0), KeepColumns(joined, node->schema().fields())}));
}

PlanPtr Split(const PlanPtr& node) {
  const auto* aggregate = node->As<plan::Aggregate>();
  if (aggregate == nullptr || aggregate->set_index) return node;
  const std::vector<Part> parts = Partition(*aggregate);
  if (parts.size() == 1) {
    return KeepColumns(Aggregated(aggregate->groups, parts[0], node->input(0)),
                       node->schema().fields());
  }
  bool is_volatile = false;
  ForEachExpr(*node, [&](const ExprPtr& e) { is_volatile |= e->is_volatile(); });
  return parts.empty() || is_volatile ? node : JoinParts(node, parts);
}

}  // namespace

PlanPtr SplitDistinct(const PlanPtr& root) { return RewritePlan(root, Split); }

}  // namespace bowstring
