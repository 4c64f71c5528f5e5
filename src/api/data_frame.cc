// The steps that make one frame of another.
#include "bowstring/data_frame.h"

#include "api/frame_state.h"
#include "binder/column_origins.h"
#include "common/limits.h"
#include "runtime/cancellation.h"
#include "statements/query_definition.h"

namespace bowstring {
namespace {

Environment EnvironmentOf(const FrameState& frame) {
  Environment environment = frame.session->MakeEnvironment();
  environment.context.time_zone = frame.time_zone;
  return environment;
}

// A pivot reads rows, so it can be stopped, and may have to start over with wider types.
Result<BoundQuery> BindReading(const FrameState& input, const FrameStep& step) {
  return input.Run([&](Attempt* attempt, const Relation& rows) -> Result<BoundQuery> {
    QueryDefinition definition{step, EnvironmentOf(input), {{rows, input.query.definition}}};
    ASSIGN_OR_RETURN(CatalogResolver* const resolver,
                     attempt->MakeResolver(definition.environment.context));
    return BindQuery(std::move(definition), resolver);
  });
}

Result<BoundQuery> BindOnly(const FrameState& input, FrameStep step, const FrameState* right) {
  QueryDefinition definition{std::move(step), EnvironmentOf(input), {input.query}};
  if (right != nullptr) definition.inputs.push_back(right->query);
  // A frame's stop token ends only what runs the frame.
  const auto task = input.session->WithStop({})->StartTask();
  const CurrentQuery current(task.get());
  CatalogResolver resolver = input.session->MakeResolver(definition.environment.context, *task);
  return BindQuery(std::move(definition), &resolver);
}

Result<BoundQuery> BindFrameStep(const FrameState& input, FrameStep step, const FrameState* right) {
  ASSIGN_OR_RETURN(BoundQuery query, std::holds_alternative<PivotOptions>(step.node)
                                         ? BindReading(input, step)
                                         : BindOnly(input, std::move(step), right));
  ASSIGN_OR_RETURN(query.relation, WithNewOrigins(std::move(query.relation)));
  return query;
}

// The frame after a step, which a failure calls `name`.
DataFrame Then(const DataFrame& frame, const char* name, Caller caller, FrameStep step,
               const DataFrame* other = nullptr) {
  const FrameState& input = PrivateAccess::StateOf(frame);
  const FrameState* right = other != nullptr ? &PrivateAccess::StateOf(*other) : nullptr;
  FrameState next{input.session, input.status, {}, input.time_zone, input.source};
  if (right != nullptr) next.status &= right->status;
  if (next.status.ok()) {
    const Status bound =
        Guarded([&] { return BindFrameStep(input, std::move(step), right).Value(&next.query); });
    if (!bound.ok()) next.status = InStep(bound, name, caller);
  }
  return PrivateAccess::FrameOf(std::move(next));
}

Result<SQLField> ResolveIn(const FrameState& frame, const SelectItem& column) {
  RETURN_IF_ERROR(frame.status);
  return ResolveColumn(EnvironmentOf(frame).context, frame.query.relation, column);
}

FrameStep SampleOf(syntax::Sample::Size unit, const Expr& size, std::optional<int64_t> seed) {
  return {syntax::Sample{unit, size.node(), seed ? Expr(*seed).node() : nullptr}};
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

DataFrame::DataFrame(std::shared_ptr<const FrameState> state) : state_(std::move(state)) {}

DataFrame DataFrame::WithStopToken(arrow::StopToken stop) const {
  FrameState copy = *state_;
  copy.session = state_->session->WithStop(std::move(stop));
  return PrivateAccess::FrameOf(std::move(copy));
}

const Status& DataFrame::status() const { return state_->status; }
bool DataFrame::has_result() const { return state_->has_result; }
SQLSchema DataFrame::schema() const { return status().ok() ? plan()->schema() : SQLSchema(); }
Result<LogicalPlan> DataFrame::plan() const {
  RETURN_IF_ERROR(status());
  return LogicalPlan(state_->query.relation);
}
Expr DataFrame::operator[](std::string_view name) const {
  return HandleTo(ResolveIn(*state_, Expr::Column({std::string(name)})));
}
Result<Expr> DataFrame::Column(std::string_view name) const {
  ASSIGN_OR_RETURN(const SQLField column, ResolveIn(*state_, Expr::Column({std::string(name)})));
  return HandleTo(column);
}
Expr DataFrame::Outer(const SelectItem& column) const {
  return OuterReferenceTo(ResolveIn(*state_, column));
}

DataFrame DataFrame::As(std::string alias, std::vector<std::string> column_names,
                        Caller caller) const {
  return Then(*this, "alias", caller, {step::Alias{std::move(alias), std::move(column_names)}});
}
DataFrame DataFrame::Select(const std::vector<SelectItem>& items, Caller caller) const {
  return Then(*this, "select", caller, {step::Project{items}});
}
DataFrame DataFrame::Filter(const Expr& condition, Caller caller) const {
  return Then(*this, "filter", caller, {step::Filter{condition}});
}
DataFrame DataFrame::WithColumn(std::string_view name, const Expr& value, Caller caller) const {
  return Then(*this, "with_column", caller, {step::WithColumn{std::string(name), value}});
}
DataFrame DataFrame::Rename(const SelectItem& column, std::string new_name, Caller caller) const {
  return Then(*this, "rename", caller, {step::Rename{{{column, std::move(new_name)}}}});
}
DataFrame DataFrame::Rename(const std::vector<std::pair<SelectItem, std::string>>& names,
                            Caller caller) const {
  return Then(*this, "rename", caller, {step::Rename{names}});
}
DataFrame DataFrame::WithColumns(const std::vector<SelectItem>& items, Caller caller) const {
  return Then(*this, "with_columns", caller, {step::WithColumns{items}});
}
DataFrame DataFrame::FillNull(const Expr& value, const std::vector<SelectItem>& columns,
                              Caller caller) const {
  step::FillNull fill;
  fill.fills.push_back({value, columns});
  return Then(*this, "fill_null", caller, {std::move(fill)});
}
DataFrame DataFrame::FillNullEach(const std::vector<std::pair<SelectItem, Expr>>& values,
                                  Caller caller) const {
  step::FillNull fill;
  for (const auto& [column, value] : values) fill.fills.push_back({value, {column}});
  return Then(*this, "fill_null", caller, {std::move(fill)});
}
DataFrame DataFrame::DropNulls(const std::vector<SelectItem>& columns, NullsIn where,
                               Caller caller) const {
  return Then(*this, "drop_nulls", caller, {step::DropNulls{columns, where}});
}
DataFrame DataFrame::Drop(const std::vector<SelectItem>& columns, Caller caller) const {
  return Then(*this, "drop", caller, {step::Drop{columns}});
}
DataFrame DataFrame::Unnest(const std::vector<SelectItem>& columns, Caller caller) const {
  return Then(*this, "unnest", caller, {step::Unnest{columns}});
}
DataFrame DataFrame::Pivot(const PivotOptions& options, Caller caller) const {
  return Then(*this, "pivot", caller, {options});
}
DataFrame DataFrame::Unpivot(const UnpivotOptions& options, Caller caller) const {
  return Then(*this, "unpivot", caller, {options});
}
DataFrame DataFrame::Describe(const std::vector<double>& quantiles) const {
  return Then(*this, "describe", {nullptr}, {step::Describe{quantiles}});
}
DataFrame DataFrame::Summary() const {
  return Then(*this, "summary", {nullptr}, {step::Summary{}});
}

DataFrame DataFrame::Join(const DataFrame& right, const Expr& condition, JoinType type,
                          Caller caller) const {
  return Then(*this, "join", caller, {step::Join{type, condition.node()}}, &right);
}
DataFrame DataFrame::Join(const DataFrame& right, const std::vector<std::string>& keys,
                          JoinType type, Caller caller) const {
  return Then(*this, "join", caller, {step::JoinUsing{type, keys}}, &right);
}
DataFrame DataFrame::Join(const DataFrame& right, std::initializer_list<std::string> keys,
                          JoinType type, Caller caller) const {
  return Join(right, std::vector(keys), type, caller);
}
DataFrame DataFrame::JoinOn(const DataFrame& right, const std::vector<SelectItem>& left_keys,
                            const std::vector<SelectItem>& right_keys, JoinType type,
                            Caller caller) const {
  return Then(*this, "join", caller, {step::JoinOn{type, left_keys, right_keys}}, &right);
}
DataFrame DataFrame::JoinAsOf(const DataFrame& right, const AsOfOptions& options,
                              Caller caller) const {
  return Then(*this, "join_asof", caller, {options}, &right);
}
DataFrame DataFrame::NaturalJoin(const DataFrame& right, JoinType type, Caller caller) const {
  return Then(*this, "natural_join", caller, {step::NaturalJoin{type}}, &right);
}
DataFrame DataFrame::CrossJoin(const DataFrame& right, Caller caller) const {
  return Then(*this, "cross_join", caller, {step::Join{}}, &right);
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
  return Then(*this, "distinct", caller, {step::Distinct{}});
}
DataFrame DataFrame::DistinctOn(const std::vector<SelectItem>& keys,
                                const std::vector<SortKey>& order, Caller caller) const {
  return Then(*this, "distinct_on", caller, {step::DistinctOn{keys, order}});
}
DataFrame DataFrame::Sort(const std::vector<SortKey>& keys, Caller caller) const {
  return Then(*this, "sort", caller, {step::Sort{keys}});
}
DataFrame DataFrame::Limit(int64_t count, int64_t offset, Caller caller) const {
  return Then(*this, "limit", caller, {step::Limit{count, offset}});
}
DataFrame DataFrame::Sample(int64_t count, std::optional<int64_t> seed, Caller caller) const {
  return Then(*this, "sample", caller, SampleOf(syntax::Sample::Size::kRows, count, seed));
}
DataFrame DataFrame::SampleFraction(double fraction, std::optional<int64_t> seed,
                                    Caller caller) const {
  return Then(*this, "sample", caller,
              SampleOf(syntax::Sample::Size::kPercent, fraction * 100, seed));
}

using enum SetOperator;
DataFrame DataFrame::Union(const DataFrame& other, Caller caller) const {
  return Then(*this, "union", caller, {step::SetOperation{.op = kUnion}}, &other);
}
DataFrame DataFrame::UnionAll(const DataFrame& other, Caller caller) const {
  return Then(*this, "union_all", caller, {step::SetOperation{.op = kUnion, .all = true}}, &other);
}
DataFrame DataFrame::Intersect(const DataFrame& other, Caller caller) const {
  return Then(*this, "intersect", caller, {step::SetOperation{.op = kIntersect}}, &other);
}
DataFrame DataFrame::IntersectAll(const DataFrame& other, Caller caller) const {
  return Then(*this, "intersect_all", caller, {step::SetOperation{.op = kIntersect, .all = true}},
              &other);
}
DataFrame DataFrame::Except(const DataFrame& other, Caller caller) const {
  return Then(*this, "except", caller, {step::SetOperation{.op = kExcept}}, &other);
}
DataFrame DataFrame::ExceptAll(const DataFrame& other, Caller caller) const {
  return Then(*this, "except_all", caller, {step::SetOperation{.op = kExcept, .all = true}},
              &other);
}
DataFrame DataFrame::UnionByName(const DataFrame& other, Caller caller) const {
  return Then(*this, "union_by_name", caller, {step::SetOperation{.op = kUnion, .by_name = true}},
              &other);
}
DataFrame DataFrame::UnionAllByName(const DataFrame& other, Caller caller) const {
  return Then(*this, "union_all_by_name", caller,
              {step::SetOperation{.op = kUnion, .all = true, .by_name = true}}, &other);
}

GroupedFrame::GroupedFrame(DataFrame input, std::vector<SelectItem> keys, std::optional<Sets> sets)
    : input_(std::move(input)), keys_(std::move(keys)), sets_(std::move(sets)) {}

DataFrame GroupedFrame::Aggregate(const std::vector<SelectItem>& aggregates, Caller caller) const {
  if (!sets_) return Then(input_, "aggregate", caller, {step::Aggregate{keys_, aggregates}});
  return Then(input_, "aggregate", caller, {step::GroupingSets{keys_, *sets_, aggregates}});
}

}  // namespace bowstring
