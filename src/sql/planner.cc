#include "sql/planner.h"

#include "common/collections.h"

namespace bowstring {

SqlPlanner::SqlPlanner(Catalog* catalog, Environment environment)
    : catalog_(catalog), environment_(std::move(environment)) {
  environment_.plan_subquery = [this](const syntax::Query& query, Binder* outer) {
    return Plan(static_cast<const ast::Query&>(query), outer);
  };
}

Result<Relation> SqlPlanner::Plan(const ast::Query& query, Binder* outer,
                                  const std::vector<TypePtr>& value_types) {
  if (query.frame) return query.frame().Map([](const Relation& rows) { return rows.Copy(); });
  const size_t inherited = ctes_.size();
  for (const ast::Cte& cte : query.ctes) {
    const auto same_name = [&](const VisibleCte& other) {
      return EqualsIgnoreCase(other.cte.name, cte.name.text);
    };
    if (std::ranges::any_of(std::span(ctes_).subspan(inherited), same_name)) {
      return Error(ErrorCode::kDuplicateAlias, "WITH defines ", Quoted(cte.name.text), " twice")
          .At(cte.name.span)
          .ToStatus();
    }
    ASSIGN_OR_RETURN(Cte planned, PlanCte(cte, query.recursive, outer));
    ctes_.push_back({std::move(planned)});
  }
  ASSIGN_OR_RETURN(Relation relation, WithSpan(PlanBody(query, outer, value_types), query.span));
  ASSIGN_OR_RETURN(relation,
                   Builder(environment_, outer).Limit(relation, query.limit, query.offset));
  for (; ctes_.size() > inherited; ctes_.pop_back()) {
    if (ctes_.back().reads > 0) relation = Builder::With(ctes_.back().cte, relation);
    if (relation.plan->depth() > syntax::kMaxDepth) return syntax::TooDeep(query.span);
  }
  return relation;
}

Result<Relation> SqlPlanner::PlanBody(const ast::Query& query, Binder* outer,
                                      const std::vector<TypePtr>& value_types) {
  const Builder builder(environment_, outer);
  Relation relation;
  if (const auto* select = query.As<ast::Select>()) {
    ASSIGN_OR_RETURN(relation, PlanFrom(select->from, outer));
    return builder.Select(relation, select->clauses, query.order_by);
  }
  if (const auto* values = query.As<ast::Values>()) {
    ASSIGN_OR_RETURN(relation, builder.Values(values->rows, value_types));
  } else if (const auto* operation = query.As<ast::SetOperation>()) {
    ASSIGN_OR_RETURN(const auto inputs, TryMap(operation->inputs, [&](const auto& input) {
                       return Plan(*input, outer);
                     }));
    ASSIGN_OR_RETURN(relation,
                     builder.Combine(operation->op, operation->all, operation->by_name, inputs));
  } else {
    ASSIGN_OR_RETURN(relation, Plan(*query.As<ast::NestedQuery>()->query, outer));
  }
  if (query.order_by.items.empty()) return relation;
  return builder.Select(relation, {.items = {syntax::Make(syntax::Star{})}}, query.order_by);
}

Result<Cte> SqlPlanner::PlanCte(const ast::Cte& cte, bool recursive, Binder* outer) {
  const auto* parts = cte.query->As<ast::SetOperation>();
  const bool may_recurse = recursive && parts != nullptr && parts->op == SetOperator::kUnion &&
                           !parts->by_name && cte.query->ctes.empty() &&
                           cte.query->order_by.items.empty() && !cte.query->limit &&
                           !cte.query->offset;
  if (recursive) ctes_.push_back({.cte = {.name = cte.name.text}, .unready = true});
  ASSIGN_OR_RETURN(Relation definition,
                   may_recurse ? PlanRecursive(cte, *parts, outer) : Plan(*cte.query, outer));
  if (recursive) ctes_.pop_back();
  ASSIGN_OR_RETURN(definition,
                   Builder::Alias(definition, {.table = cte.name.text}, cte.column_aliases));
  return Builder::DefineCte(cte.name.text, definition);
}

// The last part of the union may read the CTE. If it does not, this is a plain union after all.
Result<Relation> SqlPlanner::PlanRecursive(const ast::Cte& cte, const ast::SetOperation& parts,
                                           Binder* outer) {
  const Builder builder(environment_, outer);
  ASSIGN_OR_RETURN(auto inputs, TryMap(std::span(parts.inputs).first(parts.inputs.size() - 1),
                                       [&](const auto& input) { return Plan(*input, outer); }));
  ASSIGN_OR_RETURN(Relation anchor,
                   inputs.size() == 1 ? inputs[0] : builder.Combine(parts.op, true, false, inputs));
  ASSIGN_OR_RETURN(anchor, Builder::Alias(anchor, {}, cte.column_aliases));
  ctes_.back() = {Builder::DeclareRecursiveCte(cte.name.text, anchor)};
  ASSIGN_OR_RETURN(const Relation step, Plan(*parts.inputs.back(), outer));
  inputs.push_back(step);
  return WithSpan(ctes_.back().reads == 0
                      ? builder.Combine(parts.op, parts.all, false, inputs)
                      : builder.Recursive(ctes_.back().cte, anchor, step, parts.all),
                  cte.query->span);
}

}  // namespace bowstring
