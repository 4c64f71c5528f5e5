#include "statements/query_definition.h"

#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/planner.h"
#include "statements/retry.h"

namespace bowstring {
namespace {

Result<Relation> BindStepOf(const QueryDefinition& definition, const FrameStep& step,
                            CatalogResolver* resolver) {
  Environment environment = definition.environment;
  environment.plan_subquery = [&](const syntax::Query& query, Binder* outer) {
    return SqlPlanner(resolver, definition.environment)
        .Plan(static_cast<const ast::Query&>(query), outer);
  };
  SqlPlanner planner(resolver, definition.environment);
  environment.plan_apart = planner.environment().plan_apart;
  const std::vector<BoundQuery>& inputs = definition.inputs;
  return BindStep(step, std::move(environment), inputs[0].relation,
                  inputs.size() > 1 ? &inputs[1].relation : nullptr,
                  [&](const PlanPtr& values) { return planner.FindValues(values); });
}

Result<Relation> BindBody(const QueryDefinition& definition, CatalogResolver* resolver) {
  return std::visit(
      Overloaded{
          [&](const ast::QueryPtr& query) {
            return SqlPlanner(resolver, definition.environment).Plan(*query);
          },
          [&](const Name& table) { return resolver->OpenTableOrFallback(table); },
          [&](const SourcePtr& files) { return resolver->OpenFiles(files); },
          [&](const FrameStep& step) { return BindStepOf(definition, step, resolver); },
      },
      definition.body);
}

}  // namespace

Result<BoundQuery> BindQuery(QueryDefinition definition, CatalogResolver* resolver) {
  ASSIGN_OR_RETURN(Relation relation, BindBody(definition, resolver));
  if (!TypesMayChange(relation.plan)) return BoundQuery{std::move(relation)};
  definition.names = resolver->names();
  return BoundQuery{std::move(relation), MakeTreeNode<QueryDefinition>(std::move(definition))};
}

}  // namespace bowstring
