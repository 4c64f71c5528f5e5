// The steps that make one frame of another.
#include "bowstring/data_frame.h"

#include "binder/summarize.h"
#include "api/frame_state.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// So that the frame's handles reach the columns of the plan that is made anew.
Replan KeepingHandles(const LogicalPlanBuilder& built, Replan replan) {
  return [names = built.Build()->relation().names,
          again = MakeTreeNode<Replan>(std::move(replan))](const TaskContext& work) {
    CheckStackDepth();
    return (*again)(work).Map([&](const Relation& rows) { return WithOriginsOf(names, rows); });
  };
}

// The sets of ROLLUP or CUBE, in SQL's order.
std::vector<std::vector<size_t>> Subtotals(size_t keys, bool is_cube) {
  std::vector<std::vector<size_t>> sets(1);
  // It stops with more than the builder takes, so that the builder refuses.
  for (size_t key = 0; key < keys && sets.size() <= limits::kGroupingSets.most; ++key) {
    std::vector<std::vector<size_t>> longer(sets.begin(), is_cube ? sets.end() : sets.begin() + 1);
    for (std::vector<size_t>& set : longer) set.push_back(key);
    sets.insert(sets.begin(), longer.begin(), longer.end());
  }
  return sets;
}

}  // namespace

Status InStep(const Status& failure, const char* step, Caller caller) {
  Diagnostic diagnostic = Diagnostic::From(failure);
  if (!diagnostic.step.empty()) return failure;
  diagnostic.step = step;
  if (caller.file != nullptr)
    std::tie(diagnostic.file, diagnostic.line) = std::pair(caller.file, caller.line);
  return diagnostic.ToStatus();
}

DataFrame FrameFactory::Make(SessionPtr session, const Result<std::optional<Planned>>& planned,
                             std::shared_ptr<const std::string> source) {
  Result<Relation> relation = planned.Map([](const std::optional<Planned>& rows) {
    return rows ? rows->relation : Relation::Of(PlanNode::Make(plan::Values{}));
  });
  if (!relation.ok()) relation = WithSource(relation.status(), source);
  auto surroundings = session->MakeSurroundings();
  LogicalPlanBuilder builder = Surroundings::Start(relation, surroundings);
  const bool has_rows = builder.Build().ok() && *planned;
  Replan replan;
  if (has_rows && (*planned)->replan) replan = KeepingHandles(builder, (*planned)->replan);
  return DataFrame(std::make_shared<const DataFrame::Impl>(
      std::move(session), std::move(surroundings), std::move(builder), std::move(source), replan,
      has_rows || !relation.ok()));
}

DataFrame::DataFrame(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const LogicalPlanBuilder& DataFrame::builder() const { return impl_->builder; }

template <typename Step>
DataFrame DataFrame::Then(const char* name, Caller caller, const DataFrame& other,
                          const Step& step) const {
  const auto& surroundings = impl_->surroundings;
  Result<Relation> built = RelationOf(step(builder(), other.builder()));
  if (!built.ok() && status().ok() && other.status().ok())
    built = InStep(built.status(), name, caller);
  LogicalPlanBuilder next = Surroundings::Resume(built, surroundings);
  Replan replan;
  if (next.Build().ok() && HasGuessedTypes(next.Build()->relation().plan)) {
    const auto again = [&](const Impl& frame) {
      return [replan = frame.replan, same = frame.builder, surroundings](const TaskContext& work) {
        return Surroundings::Resume(replan ? replan(work) : RelationOf(same), surroundings);
      };
    };
    replan = KeepingHandles(next, [left = again(*impl_), right = again(*other.impl_), step,
                                   is_one = impl_ == other.impl_](const TaskContext& work) {
      const LogicalPlanBuilder input = left(work);
      return RelationOf(step(input, is_one ? input : right(work)));
    });
  }
  return DataFrame(std::make_shared<const Impl>(impl_->session, surroundings, std::move(next),
                                                impl_->source, replan));
}

template <typename Step>
DataFrame DataFrame::Then(const char* name, Caller caller, const Step& step) const {
  return Then(name, caller, *this, [step](const auto& plan, const auto&) { return step(plan); });
}

DataFrame DataFrame::WithStopToken(arrow::StopToken stop) const {
  auto copy = std::make_shared<Impl>(*impl_);
  copy->session = impl_->session->WithStop(std::move(stop));
  return DataFrame(std::move(copy));
}

const Status& DataFrame::status() const { return builder().Build().status(); }
bool DataFrame::has_result() const { return impl_->has_result; }
SQLSchema DataFrame::schema() const {
  return status().ok() ? builder().Build()->schema() : SQLSchema();
}
Result<LogicalPlan> DataFrame::plan() const { return builder().Build(); }
Expr DataFrame::operator[](std::string_view name) const { return builder().Handle(name); }
Expr DataFrame::Outer(const SelectItem& column) const { return builder().Outer(column); }

DataFrame DataFrame::As(std::string alias, std::vector<std::string> column_names,
                        Caller caller) const {
  return Then("alias", caller,
              [alias = std::move(alias), names = std::move(column_names)](const auto& plan) {
                return plan.Alias(alias, names);
              });
}
DataFrame DataFrame::Select(const std::vector<SelectItem>& items, Caller caller) const {
  return Then("select", caller, [=](const auto& plan) { return plan.Project(items); });
}
DataFrame DataFrame::Filter(const Expr& condition, Caller caller) const {
  return Then("filter", caller, [=](const auto& plan) { return plan.Filter(condition); });
}
DataFrame DataFrame::WithColumn(std::string_view name, const Expr& value, Caller caller) const {
  return Then("with_column", caller, [name = std::string(name), value](const auto& plan) {
    return plan.WithColumn(name, value);
  });
}
DataFrame DataFrame::Rename(const SelectItem& column, std::string new_name, Caller caller) const {
  return Then("rename", caller, [column, name = std::move(new_name)](const auto& plan) {
    return plan.Rename(column, name);
  });
}
DataFrame DataFrame::Drop(const std::vector<SelectItem>& columns, Caller caller) const {
  return Then("drop", caller, [=](const auto& plan) { return plan.Drop(columns); });
}
DataFrame DataFrame::Unnest(const std::vector<SelectItem>& columns, Caller caller) const {
  return Then("unnest", caller, [=](const auto& plan) { return plan.Unnest(columns); });
}
DataFrame DataFrame::Describe() const {
  return Then("describe", {nullptr}, [](const auto& plan) { return Summarize(plan); });
}

DataFrame DataFrame::Join(const DataFrame& right, const Expr& condition, JoinType type,
                          Caller caller) const {
  return Then("join", caller, right,
              [=](const auto& plan, const auto& next) { return plan.Join(next, condition, type); });
}
DataFrame DataFrame::Join(const DataFrame& right, const std::vector<std::string>& keys,
                          JoinType type, Caller caller) const {
  return Then("join", caller, right,
              [=](const auto& plan, const auto& next) { return plan.JoinUsing(next, keys, type); });
}
DataFrame DataFrame::Join(const DataFrame& right, std::initializer_list<std::string> keys,
                          JoinType type, Caller caller) const {
  return Join(right, std::vector(keys), type, caller);
}
DataFrame DataFrame::NaturalJoin(const DataFrame& right, JoinType type, Caller caller) const {
  return Then("natural_join", caller, right,
              [=](const auto& plan, const auto& next) { return plan.NaturalJoin(next, type); });
}
DataFrame DataFrame::CrossJoin(const DataFrame& right, Caller caller) const {
  return Then("cross_join", caller, right,
              [=](const auto& plan, const auto& next) { return plan.CrossJoin(next); });
}

GroupedFrame DataFrame::GroupBy(std::vector<SelectItem> keys) const {
  return {*this, std::move(keys), std::nullopt};
}
GroupedFrame DataFrame::Rollup(std::vector<SelectItem> keys) const {
  auto sets = Subtotals(keys.size(), false);
  return {*this, std::move(keys), std::move(sets)};
}
GroupedFrame DataFrame::Cube(std::vector<SelectItem> keys) const {
  auto sets = Subtotals(keys.size(), true);
  return {*this, std::move(keys), std::move(sets)};
}
GroupedFrame DataFrame::GroupingSets(const std::vector<std::vector<SelectItem>>& sets) const {
  std::vector<SelectItem> keys;
  GroupedFrame::Sets positions;
  for (const std::vector<SelectItem>& set : sets) {
    positions.emplace_back();
    for (const SelectItem& key : set) {
      positions.back().push_back(keys.size());
      keys.push_back(key);
    }
  }
  return {*this, std::move(keys), std::move(positions)};
}
DataFrame DataFrame::Aggregate(const std::vector<SelectItem>& aggregates, Caller caller) const {
  return GroupBy({}).Aggregate(aggregates, caller);
}
DataFrame DataFrame::Distinct(Caller caller) const {
  return Then("distinct", caller, [=](const auto& plan) { return plan.Distinct(); });
}
DataFrame DataFrame::DistinctOn(const std::vector<SelectItem>& keys,
                                const std::vector<SortKey>& order, Caller caller) const {
  return Then("distinct_on", caller,
              [=](const auto& plan) { return plan.DistinctOn(keys, order); });
}
DataFrame DataFrame::Sort(const std::vector<SortKey>& keys, Caller caller) const {
  return Then("sort", caller, [=](const auto& plan) { return plan.Sort(keys); });
}
DataFrame DataFrame::Limit(int64_t count, int64_t offset, Caller caller) const {
  return Then("limit", caller, [=](const auto& plan) { return plan.Limit(count, offset); });
}

using enum SetOperator;
DataFrame DataFrame::Union(const DataFrame& other, Caller caller) const {
  return Then("union", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kUnion, next, false);
  });
}
DataFrame DataFrame::UnionAll(const DataFrame& other, Caller caller) const {
  return Then("union_all", caller, other,
              [=](const auto& plan, const auto& next) { return plan.Combine(kUnion, next, true); });
}
DataFrame DataFrame::Intersect(const DataFrame& other, Caller caller) const {
  return Then("intersect", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kIntersect, next, false);
  });
}
DataFrame DataFrame::IntersectAll(const DataFrame& other, Caller caller) const {
  return Then("intersect_all", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kIntersect, next, true);
  });
}
DataFrame DataFrame::Except(const DataFrame& other, Caller caller) const {
  return Then("except", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kExcept, next, false);
  });
}
DataFrame DataFrame::ExceptAll(const DataFrame& other, Caller caller) const {
  return Then("except_all", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kExcept, next, true);
  });
}
DataFrame DataFrame::UnionByName(const DataFrame& other, Caller caller) const {
  return Then("union_by_name", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kUnion, next, false, true);
  });
}
DataFrame DataFrame::UnionAllByName(const DataFrame& other, Caller caller) const {
  return Then("union_all_by_name", caller, other, [=](const auto& plan, const auto& next) {
    return plan.Combine(kUnion, next, true, true);
  });
}

GroupedFrame::GroupedFrame(DataFrame input, std::vector<SelectItem> keys, std::optional<Sets> sets)
    : input_(std::move(input)), keys_(std::move(keys)), sets_(std::move(sets)) {}

DataFrame GroupedFrame::Aggregate(const std::vector<SelectItem>& aggregates, Caller caller) const {
  return input_.Then(
      "aggregate", caller, [keys = keys_, sets = sets_, aggregates](const auto& plan) {
        return sets ? plan.Aggregate(keys, *sets, aggregates) : plan.Aggregate(keys, aggregates);
      });
}

}  // namespace bowstring
