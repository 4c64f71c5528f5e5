#include "bowstring/logical_plan_builder.h"

#include "binder/builder.h"
#include "binder/column_origins.h"
#include "binder/frame_steps.h"

namespace bowstring {
namespace {

Result<LogicalPlan> ToLogicalPlan(Result<Relation> relation) {
  RETURN_IF_ERROR(relation);
  return LogicalPlan(std::move(*relation));
}

LogicalPlanBuilder AddStep(const LogicalPlanBuilder& input, const FrameStep& step,
                           const LogicalPlanBuilder* right = nullptr) {
  return LogicalPlanBuilder(Guarded([&]() -> Result<LogicalPlan> {
    RETURN_IF_ERROR(input.Build());
    if (right != nullptr) RETURN_IF_ERROR(right->Build());
    return ToLogicalPlan(BindStep(step, EnvironmentWithoutSession(), input.Build()->relation(),
                                  right != nullptr ? &right->Build()->relation() : nullptr));
  }));
}

}  // namespace

LogicalPlanBuilder::LogicalPlanBuilder(const Result<LogicalPlan>& plan)
    : plan_(plan.ok() ? ToLogicalPlan(WithNewOrigins(plan->relation())) : plan) {}

LogicalPlanBuilder LogicalPlanBuilder::Values(const std::vector<std::vector<Expr>>& rows) {
  return AddStep(LogicalPlanBuilder(LogicalPlan(Builder::OneRow())), {step::Values{rows}});
}

Result<SQLField> LogicalPlanBuilder::Resolve(const SelectItem& column) const {
  RETURN_IF_ERROR(plan_);
  return ResolveColumn(EnvironmentWithoutSession().context, plan_->relation(), column);
}

Expr LogicalPlanBuilder::Handle(std::string_view name) const {
  return HandleTo(Resolve(Expr::Column({std::string(name)})));
}

Expr LogicalPlanBuilder::Outer(const SelectItem& column) const {
  return OuterReferenceTo(Resolve(column));
}

LogicalPlanBuilder LogicalPlanBuilder::Alias(std::string alias,
                                             std::vector<std::string> column_names) const {
  return AddStep(*this, {step::Alias{std::move(alias), std::move(column_names)}});
}

LogicalPlanBuilder LogicalPlanBuilder::Project(const std::vector<SelectItem>& items) const {
  return AddStep(*this, {step::Project{items}});
}

LogicalPlanBuilder LogicalPlanBuilder::Filter(const Expr& condition) const {
  return AddStep(*this, {step::Filter{condition}});
}

LogicalPlanBuilder LogicalPlanBuilder::WithColumn(std::string_view name, const Expr& value) const {
  return AddStep(*this, {step::WithColumn{std::string(name), value}});
}

LogicalPlanBuilder LogicalPlanBuilder::Rename(const SelectItem& column,
                                              std::string new_name) const {
  return AddStep(*this, {step::Rename{{{column, std::move(new_name)}}}});
}

LogicalPlanBuilder LogicalPlanBuilder::Drop(const std::vector<SelectItem>& columns) const {
  return AddStep(*this, {step::Drop{columns}});
}

LogicalPlanBuilder LogicalPlanBuilder::Join(const LogicalPlanBuilder& right, const Expr& condition,
                                            JoinType type) const {
  return AddStep(*this, {step::Join{type, condition.node()}}, &right);
}

LogicalPlanBuilder LogicalPlanBuilder::JoinUsing(const LogicalPlanBuilder& right,
                                                 const std::vector<std::string>& keys,
                                                 JoinType type) const {
  return AddStep(*this, {step::JoinUsing{type, keys}}, &right);
}

LogicalPlanBuilder LogicalPlanBuilder::NaturalJoin(const LogicalPlanBuilder& right,
                                                   JoinType type) const {
  return AddStep(*this, {step::NaturalJoin{type}}, &right);
}

LogicalPlanBuilder LogicalPlanBuilder::CrossJoin(const LogicalPlanBuilder& right) const {
  return AddStep(*this, {step::Join{}}, &right);
}

LogicalPlanBuilder LogicalPlanBuilder::Aggregate(const std::vector<SelectItem>& keys,
                                                 const std::vector<SelectItem>& aggregates) const {
  return AddStep(*this, {step::Aggregate{keys, aggregates}});
}

LogicalPlanBuilder LogicalPlanBuilder::Aggregate(const std::vector<SelectItem>& keys,
                                                 const std::vector<std::vector<size_t>>& sets,
                                                 const std::vector<SelectItem>& aggregates) const {
  return AddStep(*this, {step::GroupingSets{keys, sets, aggregates}});
}

LogicalPlanBuilder LogicalPlanBuilder::Unnest(const std::vector<SelectItem>& columns) const {
  return AddStep(*this, {step::Unnest{columns}});
}

LogicalPlanBuilder LogicalPlanBuilder::Distinct() const {
  return AddStep(*this, {step::Distinct{}});
}

LogicalPlanBuilder LogicalPlanBuilder::DistinctOn(const std::vector<SelectItem>& keys,
                                                  const std::vector<SortKey>& order) const {
  return AddStep(*this, {step::DistinctOn{keys, order}});
}

LogicalPlanBuilder LogicalPlanBuilder::Sort(const std::vector<SortKey>& keys) const {
  return AddStep(*this, {step::Sort{keys}});
}

LogicalPlanBuilder LogicalPlanBuilder::Limit(std::optional<int64_t> count, int64_t offset) const {
  return AddStep(*this, {step::Limit{count, offset}});
}

LogicalPlanBuilder LogicalPlanBuilder::Combine(SetOperator op, const LogicalPlanBuilder& other,
                                               bool all, bool by_name) const {
  return AddStep(*this, {step::SetOperation{op, all, by_name}}, &other);
}

}  // namespace bowstring
