#include "bowstring/logical_plan.h"

#include "binder/relation.h"
#include "common/collections.h"
#include "plan/plan_printer.h"
#include "plan/plan_util.h"
#include "plan/table.h"
#include "plan/table_source.h"

namespace bowstring {

static_assert(std::variant_size_v<PlanNode::Alternatives> ==
              static_cast<size_t>(LogicalPlan::Kind::kCteScan) + 1);
static_assert(static_cast<int>(JoinType::kAnti) == static_cast<int>(plan::Join::Kind::kAnti));

LogicalPlan::LogicalPlan(Relation relation)
    : relation_(std::make_shared<const Relation>(std::move(relation))) {}

LogicalPlan::Kind LogicalPlan::kind() const {
  return static_cast<Kind>(relation_->plan->payload().index());
}

SQLSchema LogicalPlan::schema() const {
  return SQLSchema(relation_->Visible(), relation_->names.metadata());
}

std::vector<LogicalPlan> LogicalPlan::inputs() const {
  return Map(relation_->plan->inputs(),
             [](const PlanPtr& input) { return LogicalPlan(Relation::Of(input)); });
}

std::vector<PlanExpr> LogicalPlan::expressions() const {
  std::vector<PlanExpr> all;
  ForEachExpr(*relation_->plan, [&](const ExprPtr& e) { all.emplace_back(e); });
  return all;
}

std::string LogicalPlan::ToString() const {
  return Guarded([&]() -> Result<std::string> { return PrintPlan(relation_->plan); })
      .ValueOr("<too deep to print>");
}

template <>
std::optional<LogicalPlan::Scan> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Scan>();
  return node != nullptr ? std::optional(Scan{node->source->name.table, node->table->is_stream()})
                         : std::nullopt;
}

template <>
std::optional<LogicalPlan::Alias> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Alias>();
  return node != nullptr ? std::optional(Alias{node->name}) : std::nullopt;
}

template <>
std::optional<LogicalPlan::Join> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Join>();
  return node != nullptr ? std::optional(Join{static_cast<JoinType>(node->kind)}) : std::nullopt;
}

template <>
std::optional<LogicalPlan::Limit> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Limit>();
  return node != nullptr ? std::optional(Limit{node->count, node->offset}) : std::nullopt;
}

template <>
std::optional<LogicalPlan::Aggregate> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Aggregate>();
  return node != nullptr ? std::optional(Aggregate{node->groups.size()}) : std::nullopt;
}

template <>
std::optional<LogicalPlan::Sort> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::Sort>();
  if (node == nullptr) return std::nullopt;
  return Sort{Map(node->keys, [](const OrderKey& key) {
    return Sort::Order{key.order.descending, key.order.nulls_first};
  })};
}

template <>
std::optional<LogicalPlan::SetOperation> LogicalPlan::As() const {
  const auto* node = relation_->plan->As<plan::SetOperation>();
  return node != nullptr ? std::optional(SetOperation{node->op, node->all}) : std::nullopt;
}

}  // namespace bowstring
