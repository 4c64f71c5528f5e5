#include "bowstring/data_frame.h"

#include <arrow/table.h>

#include "api/frame_factory.h"
#include "execution/executor.h"

namespace bowstring {
namespace {

// Runs `body` on the frame's plan, and makes any failure point into the frame's SQL.
template <typename Body>
auto WithPlan(const LogicalPlanBuilder& builder, const std::shared_ptr<const std::string>& source,
              Body body) {
  using Outcome = decltype(body(std::declval<Relation>()));
  Outcome outcome = builder.Build().ok()
                        ? Guarded([&] { return body(builder.Build()->relation()); })
                        : builder.Build().status();
  return outcome.ok() ? outcome : WithSource(arrow::ToStatus(outcome), source);
}

}  // namespace

DataFrame FrameFactory::Make(std::shared_ptr<Session> session,
                             const Result<std::optional<Relation>>& relation,
                             std::shared_ptr<const std::string> source) {
  Result<LogicalPlan> plan = relation.Map([](const std::optional<Relation>& rows) {
    return LogicalPlan(rows ? *rows : Relation::Of(PlanNode::Make(plan::Values{})));
  });
  if (!plan.ok()) plan = WithSource(plan.status(), source);
  LogicalPlanBuilder builder(plan, session->options().time_zone);
  return DataFrame(std::make_shared<const DataFrame::Impl>(
      std::move(session), std::move(builder), std::move(source), !relation.ok() || *relation));
}

DataFrame::DataFrame(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const LogicalPlanBuilder& DataFrame::builder() const { return impl_->builder; }

DataFrame DataFrame::With(LogicalPlanBuilder next) const {
  return DataFrame(std::make_shared<const Impl>(impl_->session, std::move(next), impl_->source));
}

const Status& DataFrame::status() const { return builder().Build().status(); }
bool DataFrame::has_result() const { return impl_->has_result; }
SQLSchema DataFrame::schema() const {
  return status().ok() ? builder().Build()->schema() : SQLSchema();
}
Result<LogicalPlan> DataFrame::plan() const { return builder().Build(); }
Expr DataFrame::operator[](std::string_view name) const { return builder().Handle(name); }

DataFrame DataFrame::As(std::string alias, std::vector<std::string> column_names) const {
  return With(builder().Alias(std::move(alias), std::move(column_names)));
}
DataFrame DataFrame::Select(const std::vector<SelectItem>& items) const {
  return With(builder().Project(items));
}
DataFrame DataFrame::Filter(const Expr& condition) const {
  return With(builder().Filter(condition));
}
DataFrame DataFrame::WithColumn(std::string_view name, const Expr& value) const {
  return With(builder().WithColumn(name, value));
}
DataFrame DataFrame::Rename(const SelectItem& column, std::string new_name) const {
  return With(builder().Rename(column, std::move(new_name)));
}
DataFrame DataFrame::Drop(const std::vector<SelectItem>& columns) const {
  return With(builder().Drop(columns));
}

DataFrame DataFrame::Join(const DataFrame& right, const Expr& condition, JoinType type) const {
  return With(builder().Join(right.builder(), condition, type));
}
DataFrame DataFrame::Join(const DataFrame& right, const std::vector<std::string>& keys,
                          JoinType type) const {
  return With(builder().JoinUsing(right.builder(), keys, type));
}
DataFrame DataFrame::Join(const DataFrame& right, std::initializer_list<std::string> keys,
                          JoinType type) const {
  return Join(right, std::vector(keys), type);
}
DataFrame DataFrame::CrossJoin(const DataFrame& right) const {
  return With(builder().CrossJoin(right.builder()));
}

GroupedFrame DataFrame::GroupBy(std::vector<SelectItem> keys) const {
  return {*this, std::move(keys)};
}
DataFrame DataFrame::Aggregate(const std::vector<SelectItem>& aggregates) const {
  return GroupBy({}).Aggregate(aggregates);
}
DataFrame DataFrame::Distinct() const { return With(builder().Distinct()); }
DataFrame DataFrame::Sort(const std::vector<SortKey>& keys) const {
  return With(builder().Sort(keys));
}
DataFrame DataFrame::Limit(int64_t count, int64_t offset) const {
  return With(builder().Limit(count, offset));
}

using enum SetOperator;
DataFrame DataFrame::Union(const DataFrame& other) const {
  return With(builder().Combine(kUnion, other.builder(), false));
}
DataFrame DataFrame::UnionAll(const DataFrame& other) const {
  return With(builder().Combine(kUnion, other.builder(), true));
}
DataFrame DataFrame::Intersect(const DataFrame& other) const {
  return With(builder().Combine(kIntersect, other.builder(), false));
}
DataFrame DataFrame::IntersectAll(const DataFrame& other) const {
  return With(builder().Combine(kIntersect, other.builder(), true));
}
DataFrame DataFrame::Except(const DataFrame& other) const {
  return With(builder().Combine(kExcept, other.builder(), false));
}
DataFrame DataFrame::ExceptAll(const DataFrame& other) const {
  return With(builder().Combine(kExcept, other.builder(), true));
}
DataFrame DataFrame::UnionByName(const DataFrame& other) const {
  return With(builder().Combine(kUnion, other.builder(), false, true));
}
DataFrame DataFrame::UnionAllByName(const DataFrame& other) const {
  return With(builder().Combine(kUnion, other.builder(), true, true));
}

Result<std::shared_ptr<arrow::Table>> DataFrame::Collect() const {
  return WithPlan(builder(), impl_->source,
                  [&](const Relation& relation) -> Result<std::shared_ptr<arrow::Table>> {
                    ASSIGN_OR_RETURN(
                        const auto schema,
                        OutputSchema(relation, impl_->session->options().duplicate_output_names));
                    return impl_->session->Collect(relation, schema);
                  });
}

Result<std::shared_ptr<arrow::RecordBatchReader>> DataFrame::Stream() const {
  return WithPlan(
      builder(), impl_->source,
      [&](const Relation& relation) -> Result<std::shared_ptr<arrow::RecordBatchReader>> {
        ASSIGN_OR_RETURN(const auto schema,
                         OutputSchema(relation, impl_->session->options().duplicate_output_names));
        ASSIGN_OR_RETURN(const Session::Prepared prepared, impl_->session->Prepare(relation));
        return StreamPlan(prepared.plan, schema, prepared.query, impl_->source);
      });
}

Result<std::string> DataFrame::Explain() const {
  return WithPlan(builder(), impl_->source, [&](const Relation& relation) {
    return impl_->session->Explain(relation, false);
  });
}

Result<std::string> DataFrame::ExplainAnalyze() const {
  return WithPlan(builder(), impl_->source, [&](const Relation& relation) {
    return impl_->session->Explain(relation, true);
  });
}

Status DataFrame::CreateOrReplaceTempView(std::string_view name) const {
  return WithPlan(builder(), nullptr, [&](const Relation& relation) {
    Directory& directory = impl_->session->directory();
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, directory.Locate(parts));
    return directory.Add({place, relation}, ast::OnConflict::kReplace);
  });
}

GroupedFrame::GroupedFrame(DataFrame input, std::vector<SelectItem> keys)
    : input_(std::move(input)), keys_(std::move(keys)) {}

DataFrame GroupedFrame::Aggregate(const std::vector<SelectItem>& aggregates) const {
  return input_.With(input_.builder().Aggregate(keys_, aggregates));
}

}  // namespace bowstring
