#include "sql/planner.h"

#include "binder/advice/name_index.h"
#include "binder/advice/rewrites.h"
#include "binder/advice/select_list.h"
#include "binder/column_origins.h"
#include "binder/keyed_recursion.h"
#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

void NoteLabels(const Relation& selected, NameTrace* trace) {
  if (selected.written == nullptr) return;
  for (const SelectList::Item& item : selected.written->items) {
    const syntax::Node& node = *item.node;
    if (node.As<syntax::Column>() || node.As<syntax::Field>() || node.As<syntax::Star>() ||
        node.As<syntax::Alias>() || node.As<syntax::Columns>() || item.end != item.first + 1)
      continue;
    trace->labelled_items.push_back(
        {item.span, selected.names.field(static_cast<int>(item.first)).name()});
  }
}

Status DuplicateCte(const std::vector<ast::Cte>& ctes, const Identifier& second) {
  const auto named = [&](const std::string& name) {
    return std::ranges::find_if(ctes,
                                [&](auto& cte) { return EqualsIgnoreCase(cte.name.text, name); });
  };
  const Span first = named(second.text)->name.span;
  const std::string unused = QuoteIfNeeded(
      UnusedName(second.text, [&](const std::string& name) { return named(name) != ctes.end(); }));
  return Error(ErrorCode::kDuplicateAlias, "WITH defines ", Quoted(second.text), " twice")
      .At(second.span)
      .AlsoAt(first, "the first is here")
      .Hint("give one of them another name")
      .Offer(second.span, unused, "name the second " + unused)
      .Offer(first, unused, "name the first " + unused)
      .ToStatus();
}

}  // namespace

SqlPlanner::SqlPlanner(TableResolver* resolver, Environment environment)
    : resolver_(resolver), environment_(std::move(environment)) {
  notes_.source = environment_.source;
  environment_.notes = &notes_;
  environment_.plan_subquery = [this](const syntax::Query& query, Binder* outer) {
    return PlanUnlabelled(static_cast<const ast::Query&>(query), outer);
  };
  environment_.plan_apart = [resolver](const syntax::Query& query, const Environment& own,
                                       Binder* outer) {
    return SqlPlanner(resolver, own).PlanUnlabelled(static_cast<const ast::Query&>(query), outer);
  };
}

Result<Relation> SqlPlanner::Plan(const ast::Query& query, Binder* outer,
                                  const std::vector<LogicalType>& value_types) {
  return PlanQuery(query, outer, value_types, true);
}

Result<Relation> SqlPlanner::PlanUnlabelled(const ast::Query& query, Binder* outer,
                                            const std::vector<LogicalType>& value_types) {
  return PlanQuery(query, outer, value_types, false);
}

Result<Relation> SqlPlanner::Recover(Result<Relation> relation, std::string name) const {
  NameTrace* const trace = environment_.trace;
  if (trace == nullptr) return relation;
  if (relation.ok()) {
    trace->has_unknown_table |= !relation->names.IndicesNamed(kUnknownColumns).empty();
    return relation;
  }
  const ErrorCode code = Diagnostic::From(relation.status()).code;
  if (code == ErrorCode::kLimitExceeded || code == ErrorCode::kCancelled ||
      code == ErrorCode::kTimeout)
    return relation;
  trace->Report(relation.status());
  trace->has_unknown_table = true;
  return UnknownTable(std::move(name));
}

Relation SqlPlanner::UnknownTable(std::string name) {
  return Relation::Of(PlanNode::Make(
      plan::Values{SQLSchema::FromArrow(*UnknownColumns(), {.table = std::move(name)}).fields()}));
}

Result<Relation> SqlPlanner::PlanQuery(const ast::Query& query, Binder* outer,
                                       const std::vector<LogicalType>& value_types,
                                       bool needs_labels) {
  CheckStackDepth();
  if (query.frame) return query.frame().Map([](const Relation& rows) { return rows.Copy(); });
  // ORDER BY can use a label as a name.
  needs_labels |= !query.order_by.items.empty();
  return WithCtes(query, outer, [&]() -> Result<Relation> {
    ASSIGN_OR_RETURN(const Relation rows,
                     WithSpan(PlanBody(query, outer, value_types, needs_labels), query.span));
    return Builder(environment_, outer).Limit(rows, query.limit, query.offset, query.limit_kind);
  });
}

Result<Relation> SqlPlanner::WithCtes(const ast::Query& query, Binder* outer,
                                      const std::function<Result<Relation>()>& body) {
  const size_t inherited = ctes_.size();
  const OnExit forget([&] { ctes_.resize(inherited); });
  RETURN_IF_ERROR(PlanCtes(query, outer));
  ASSIGN_OR_RETURN(Relation relation, body());
  // In a check, a change of a table that is not known has no plan.
  if (relation.plan == nullptr) return relation;
  for (; ctes_.size() > inherited; ctes_.pop_back()) {
    if (ctes_.back().reads > 0) relation = Builder::With(ctes_.back().cte, relation);
    RETURN_IF_ERROR(limits::kPlanDepth.Check(relation.plan->depth(), query.span));
  }
  return relation;
}

Result<Relation> SqlPlanner::PlanBody(const ast::Query& query, Binder* outer,
                                      const std::vector<LogicalType>& value_types,
                                      bool needs_labels) {
  const Builder builder(environment_, outer);
  Relation relation;
  if (const auto* select = query.As<ast::Select>()) {
    ASSIGN_OR_RETURN(relation, PlanFrom(select->from, outer));
    if (select->sample) {
      ASSIGN_OR_RETURN(relation, builder.Sample(relation, *select->sample));
    }
    ASSIGN_OR_RETURN(relation, builder.Select(relation, select->clauses, query.order_by));
    needs_labels |= !select->clauses.distinct_on.empty();
    if (needs_labels && environment_.trace != nullptr) NoteLabels(relation, environment_.trace);
    return relation;
  }
  if (const auto* values = query.As<ast::Values>()) {
    ASSIGN_OR_RETURN(relation, builder.Values(values->rows, value_types));
  } else if (const auto* operation = query.As<ast::SetOperation>()) {
    ASSIGN_OR_RETURN(const auto inputs, TryMap(operation->inputs, [&](const auto& input) {
                       const bool names =
                           operation->by_name || (needs_labels && input == operation->inputs[0]);
                       return Recover(PlanQuery(*input, outer, {}, names));
                     }));
    ASSIGN_OR_RETURN(relation,
                     builder.Combine(operation->op, operation->all, operation->by_name, inputs));
  } else if (const auto* nested = query.As<ast::NestedQuery>()) {
    ASSIGN_OR_RETURN(relation, PlanQuery(*nested->query, outer, {}, needs_labels));
  } else {
    ASSIGN_OR_RETURN(relation, PlanTableOperator(query, outer));
    if (environment_.source != nullptr)
      relation.written = MadeAt(query.span, environment_.source, relation.names.num_fields());
  }
  if (query.order_by.items.empty()) return relation;
  ASSIGN_OR_RETURN(
      Relation sorted,
      builder.Select(relation, {.items = {syntax::Make(syntax::Star{})}}, query.order_by));
  sorted.written = Positional(relation.written);
  return sorted;
}

Status SqlPlanner::PlanCtes(const ast::Query& query, Binder* outer) {
  const size_t inherited = ctes_.size();
  for (const ast::Cte& cte : query.ctes) {
    const auto same_name = [&](const VisibleCte& other) {
      return EqualsIgnoreCase(other.cte.name, cte.name.text);
    };
    if (std::ranges::any_of(std::span(ctes_).subspan(inherited), same_name))
      return DuplicateCte(query.ctes, cte.name);
    ASSIGN_OR_RETURN(Cte planned, PlanCte(cte, query, outer));
    notes_.ctes.emplace(planned.id, planned.plan);
    ctes_.push_back({std::move(planned), cte.name});
  }
  return Status::OK();
}

Result<Cte> SqlPlanner::PlanCte(const ast::Cte& cte, const ast::Query& owner, Binder* outer) {
  const bool recursive = owner.recursive;
  const auto* parts = cte.query->As<ast::SetOperation>();
  const bool is_union = parts != nullptr && parts->op == SetOperator::kUnion && !parts->by_name &&
                        cte.query->order_by.items.empty() && !cte.query->limit &&
                        !cte.query->offset;
  if (!cte.keys.empty() && !(recursive && is_union)) {
    return Error(ErrorCode::kInvalidQuery, "USING KEY needs WITH RECURSIVE and a UNION")
        .At(SpanOf(cte.keys))
        .ToStatus();
  }
  const size_t own = ctes_.size();
  if (recursive) ctes_.push_back({.cte = {.name = cte.name.text}, .unready = true});
  NameIndex* const index = environment_.index();
  if (index != nullptr) {
    index->Add({cte.name.span,
                NameUse::Role::kDeclaration,
                {Symbol::Kind::kCte, {}, cte.name.text, cte.name.span}});
  }
  defining_.push_back({cte.name.text, is_union ? std::optional(owner.ctes[0].name) : std::nullopt});
  const OnExit defined([this] { defining_.pop_back(); });
  const auto plan_recursive = [&] { return PlanRecursive(cte, own, outer); };
  ASSIGN_OR_RETURN(Relation definition,
                   Recover(recursive && is_union ? WithCtes(*cte.query, outer, plan_recursive)
                                                 : Plan(*cte.query, outer)));
  if (recursive) ctes_.pop_back();
  ASSIGN_OR_RETURN(definition, Recover(Builder::Alias(definition, {.table = cte.name.text},
                                                      cte.column_aliases)));
  if (index != nullptr) index->AddColumnAliases(cte.column_aliases, &definition);
  return Builder::DefineCte(cte.name.text, definition);
}

// The last part of the union may read the CTE. If it does not, this is a plain union after all.
Result<Relation> SqlPlanner::PlanRecursive(const ast::Cte& cte, size_t own, Binder* outer) {
  const auto& parts = *cte.query->As<ast::SetOperation>();
  const Builder builder(environment_, outer);
  ASSIGN_OR_RETURN(auto inputs, TryMap(std::span(parts.inputs).first(parts.inputs.size() - 1),
                                       [&](const auto& input) { return Plan(*input, outer); }));
  ASSIGN_OR_RETURN(Relation anchor, inputs.size() == 1
                                        ? Relation(inputs[0])
                                        : builder.Combine(parts.op, true, false, inputs));
  ASSIGN_OR_RETURN(anchor, Builder::Alias(anchor, {}, cte.column_aliases));
  NameIndex* const index = environment_.index();
  if (index != nullptr) index->AddColumnAliases(cte.column_aliases, &anchor);
  if (!cte.keys.empty()) return WithSpan(PlanKeyedStep(cte, own, anchor, outer), cte.query->span);
  Cte declared = Builder::DeclareRecursiveCte(cte.name.text, anchor);
  if (index != nullptr)
    declared.fields = WithOriginsOf(anchor.names, {{}, SQLSchema(declared.fields)}).names.fields();
  ctes_[own] = {.cte = std::move(declared), .written = cte.name, .is_recursive = true};
  ASSIGN_OR_RETURN(const Relation step, PlanUnlabelled(*parts.inputs.back(), outer));
  inputs.push_back(step);
  return WithSpan(ctes_[own].reads == 0
                      ? builder.Combine(parts.op, parts.all, false, inputs)
                      : builder.Recursive(ctes_[own].cte, anchor, step, parts.all),
                  cte.query->span);
}

Result<Relation> SqlPlanner::PlanWith(const ast::Query* with,
                                      const std::function<Result<Relation>()>& body) {
  return with != nullptr ? WithCtes(*with, nullptr, body) : body();
}

Result<Relation> SqlPlanner::PlanReturning(const Relation& rows, const syntax::Select& list) {
  ASSIGN_OR_RETURN(Relation selected, Builder(environment_).Select(rows, list));
  if (environment_.trace != nullptr) NoteLabels(selected, environment_.trace);
  return selected;
}

Result<Relation> SqlPlanner::PlanKeyedStep(const ast::Cte& cte, size_t own, const Relation& anchor,
                                           Binder* outer) {
  ASSIGN_OR_RETURN(const auto recursion, KeyedRecursion::Declare(cte.name.text, anchor, cte.keys));
  ctes_[own] = {.cte = recursion.working(), .written = cte.name, .is_recursive = true};
  ctes_.push_back({.cte = recursion.recurring(),
                   .written = cte.name,
                   .is_recursive = true,
                   .is_recurring = true});
  const OnExit forget([this] { ctes_.pop_back(); });
  ASSIGN_OR_RETURN(const Relation step,
                   PlanUnlabelled(*cte.query->As<ast::SetOperation>()->inputs.back(), outer));
  return recursion.Finish(Builder(environment_, outer), step, ctes_[own].reads > 0,
                          ctes_.back().reads > 0);
}

}  // namespace bowstring
