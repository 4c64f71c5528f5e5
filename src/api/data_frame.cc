// The steps that make one frame of another.
#include "bowstring/data_frame.h"

#include "api/frame_factory.h"

namespace bowstring {

DataFrame FrameFactory::Make(std::shared_ptr<Session> session,
                             const Result<std::optional<Planned>>& planned,
                             std::shared_ptr<const std::string> source) {
  Result<LogicalPlan> plan = planned.Map([](const std::optional<Planned>& rows) {
    return LogicalPlan(rows ? rows->relation : Relation::Of(PlanNode::Make(plan::Values{})));
  });
  if (!plan.ok()) plan = WithSource(plan.status(), source);
  LogicalPlanBuilder builder(plan, session->options().time_zone);
  const bool has_rows = planned.ok() && *planned;
  return DataFrame(std::make_shared<const DataFrame::Impl>(
      std::move(session), std::move(builder), std::move(source),
      has_rows ? (*planned)->replan : nullptr, has_rows || !planned.ok()));
}

DataFrame::DataFrame(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const LogicalPlanBuilder& DataFrame::builder() const { return impl_->builder; }

template <typename Step>
DataFrame DataFrame::Then(const Step& step) const {
  LogicalPlanBuilder next = step(builder());
  Replan replan;
  if (impl_->replan && next.Build().ok()) {
    replan = [before = std::make_shared<const Replan>(impl_->replan),
              step](const QueryContext& work) { return step((*before)(work)); };
  }
  return DataFrame(
      std::make_shared<const Impl>(impl_->session, std::move(next), impl_->source, replan));
}

template <typename Step>
DataFrame DataFrame::Then(const DataFrame& other, const Step& step) const {
  const auto again = [](const Impl& frame) {
    return std::make_shared<const Replan>(
        frame.replan ? frame.replan : [same = frame.builder](const QueryContext&) { return same; });
  };
  LogicalPlanBuilder next = step(builder(), other.builder());
  Replan replan;
  if ((impl_->replan || other.impl_->replan) && next.Build().ok()) {
    replan = [left = again(*impl_), right = again(*other.impl_), step](const QueryContext& work) {
      return step((*left)(work), (*right)(work));
    };
  }
  return DataFrame(
      std::make_shared<const Impl>(impl_->session, std::move(next), impl_->source, replan));
}

const Status& DataFrame::status() const { return builder().Build().status(); }
bool DataFrame::has_result() const { return impl_->has_result; }
SQLSchema DataFrame::schema() const {
  return status().ok() ? builder().Build()->schema() : SQLSchema();
}
Result<LogicalPlan> DataFrame::plan() const { return builder().Build(); }
Expr DataFrame::operator[](std::string_view name) const { return builder().Handle(name); }

DataFrame DataFrame::As(std::string alias, std::vector<std::string> column_names) const {
  return Then([alias = std::move(alias), names = std::move(column_names)](const auto& plan) {
    return plan.Alias(alias, names);
  });
}
DataFrame DataFrame::Select(const std::vector<SelectItem>& items) const {
  return Then([=](const auto& plan) { return plan.Project(items); });
}
DataFrame DataFrame::Filter(const Expr& condition) const {
  return Then([=](const auto& plan) { return plan.Filter(condition); });
}
DataFrame DataFrame::WithColumn(std::string_view name, const Expr& value) const {
  return Then(
      [name = std::string(name), value](const auto& plan) { return plan.WithColumn(name, value); });
}
DataFrame DataFrame::Rename(const SelectItem& column, std::string new_name) const {
  return Then(
      [column, name = std::move(new_name)](const auto& plan) { return plan.Rename(column, name); });
}
DataFrame DataFrame::Drop(const std::vector<SelectItem>& columns) const {
  return Then([=](const auto& plan) { return plan.Drop(columns); });
}

DataFrame DataFrame::Join(const DataFrame& right, const Expr& condition, JoinType type) const {
  return Then(right,
              [=](const auto& plan, const auto& next) { return plan.Join(next, condition, type); });
}
DataFrame DataFrame::Join(const DataFrame& right, const std::vector<std::string>& keys,
                          JoinType type) const {
  return Then(right,
              [=](const auto& plan, const auto& next) { return plan.JoinUsing(next, keys, type); });
}
DataFrame DataFrame::Join(const DataFrame& right, std::initializer_list<std::string> keys,
                          JoinType type) const {
  return Join(right, std::vector(keys), type);
}
DataFrame DataFrame::CrossJoin(const DataFrame& right) const {
  return Then(right, [=](const auto& plan, const auto& next) { return plan.CrossJoin(next); });
}

GroupedFrame DataFrame::GroupBy(std::vector<SelectItem> keys) const {
  return {*this, std::move(keys)};
}
DataFrame DataFrame::Aggregate(const std::vector<SelectItem>& aggregates) const {
  return GroupBy({}).Aggregate(aggregates);
}
DataFrame DataFrame::Distinct() const {
  return Then([=](const auto& plan) { return plan.Distinct(); });
}
DataFrame DataFrame::Sort(const std::vector<SortKey>& keys) const {
  return Then([=](const auto& plan) { return plan.Sort(keys); });
}
DataFrame DataFrame::Limit(int64_t count, int64_t offset) const {
  return Then([=](const auto& plan) { return plan.Limit(count, offset); });
}

using enum SetOperator;
DataFrame DataFrame::Union(const DataFrame& other) const {
  return Then(
      other, [=](const auto& plan, const auto& next) { return plan.Combine(kUnion, next, false); });
}
DataFrame DataFrame::UnionAll(const DataFrame& other) const {
  return Then(other,
              [=](const auto& plan, const auto& next) { return plan.Combine(kUnion, next, true); });
}
DataFrame DataFrame::Intersect(const DataFrame& other) const {
  return Then(other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kIntersect, next, false);
  });
}
DataFrame DataFrame::IntersectAll(const DataFrame& other) const {
  return Then(other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kIntersect, next, true);
  });
}
DataFrame DataFrame::Except(const DataFrame& other) const {
  return Then(other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kExcept, next, false);
  });
}
DataFrame DataFrame::ExceptAll(const DataFrame& other) const {
  return Then(
      other, [=](const auto& plan, const auto& next) { return plan.Combine(kExcept, next, true); });
}
DataFrame DataFrame::UnionByName(const DataFrame& other) const {
  return Then(other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kUnion, next, false, true);
  });
}
DataFrame DataFrame::UnionAllByName(const DataFrame& other) const {
  return Then(other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kUnion, next, true, true);
  });
}

GroupedFrame::GroupedFrame(DataFrame input, std::vector<SelectItem> keys)
    : input_(std::move(input)), keys_(std::move(keys)) {}

DataFrame GroupedFrame::Aggregate(const std::vector<SelectItem>& aggregates) const {
  return input_.Then(
      [keys = keys_, aggregates](const auto& plan) { return plan.Aggregate(keys, aggregates); });
}

}  // namespace bowstring
