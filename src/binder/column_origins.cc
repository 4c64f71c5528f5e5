#include "binder/column_origins.h"

#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

Result<Relation> Stamped(Relation relation) {
  RETURN_IF_ERROR(limits::kPlanDepth.Check(relation.plan->depth()));
  const auto stamp = [](const SQLField& field) {
    SQLField::Reach reach = field.reach();
    auto origin = MakeTreeNode<ColumnOrigin>();
    if (reach.origin) origin->root = reach.origin->root;
    origin->qualifier = field.qualifier();
    origin->parent = std::exchange(reach.origin, origin);
    return field.WithReach(std::move(reach));
  };
  relation.names = SQLSchema(Map(relation.names.fields(), stamp), relation.names.metadata());
  return relation;
}

}  // namespace

Environment Surroundings::MakeEnvironment() const {
  Environment environment = Environment::InZone("UTC");
  environment.plan_subquery = [](const syntax::Query&, Binder*) -> Result<Relation> {
    return Error(ErrorCode::kInvalidQuery, "a subquery in SQL text needs a session's tables")
        .Hint("use a DataFrame, not a LogicalPlanBuilder")
        .ToStatus();
  };
  return environment;
}

LogicalPlanBuilder Surroundings::Start(const Result<Relation>& relation,
                                       std::shared_ptr<const Surroundings> surroundings) {
  return Resume(relation.Map(Stamped), std::move(surroundings));
}

LogicalPlanBuilder Surroundings::Resume(const Result<Relation>& relation,
                                        std::shared_ptr<const Surroundings> surroundings) {
  return {relation.Map([](const Relation& rows) { return LogicalPlan(rows); }),
          std::move(surroundings)};
}

Result<Relation> RelationOf(const LogicalPlanBuilder& builder) {
  return builder.Build().Map([](const LogicalPlan& plan) { return plan.relation(); });
}

Relation WithOriginsOf(const SQLSchema& before, Relation again) {
  if (!std::ranges::equal(before.fields(), again.names.fields(), {}, &SQLField::name,
                          &SQLField::name))
    return again;
  std::vector<SQLField> fields = again.names.fields();
  for (int i = 0; i < before.num_fields(); ++i) {
    SQLField::Reach reach = fields[i].reach();
    reach.origin = before.field(i).reach().origin;
    fields[i] = fields[i].WithReach(std::move(reach));
  }
  again.names = SQLSchema(std::move(fields), again.names.metadata());
  return again;
}

}  // namespace bowstring
