// Decorrelation: turning a lateral join, whose right side uses the left's columns, into plain
// joins, so that no subquery runs once for each outer row. subqueries.cc has made such a join of
// every subquery.
//
// Most correlation is in filters. Their terms are pulled up through the right side, until they are
// part of the join's condition:
//
//   Join semi lateral                 Join semi on b.k#2 = a.k#1
//     Scan a                    =>      Scan a
//     Filter b.k#2 = a.k#1              Scan b
//       Scan b
//
// A term passes a projection by adding its columns to it. It passes a grouping if it is an equality
// with the outer row, whose inner side becomes one more group key, as in Kim, "On Optimizing an
// SQL-like Nested Query" (1982). That loses the outer rows without a match, whose count should be
// 0, so JoinScalarAggregate uses a left join and fills in the aggregate's result for no rows.
//
// Every node that a term passes sees more rows than before. So none of them may be able to fail or
// be volatile, and terms that are so move up too. Whatever cannot be pulled up is left to the
// general method in domain.cc.
#include "common/collections.h"
#include "optimizer/lower/lowering.h"
#include "plan/aggregate_calls.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// A plan that is no longer correlated, and the filter that has to be applied to it.
struct Pulled {
  PlanPtr plan;
  std::vector<ExprPtr> terms;
};

ColumnSet Correlation(const PlanPtr& left, const PlanPtr& right) {
  ColumnSet columns = OuterColumns(right);
  std::erase_if(columns, [&](ColumnId id) { return left->schema().IndexOf(id) < 0; });
  return columns;
}

// With its filter gone a node sees more rows, which it must not fail on.
bool CanSeeMoreRows(const PlanNode& node, const ColumnSet& outer) {
  bool safe = true;
  ForEachExpr(node, [&](const ExprPtr& e) {
    safe &= !e->can_fail() && !e->is_volatile() && !UsesAny(e, outer);
  });
  return safe;
}

// Moves the terms that cannot stay into `pulled`, and gives the others.
std::vector<ExprPtr> SplitTerms(const ExprPtr& predicate, const ColumnSet& outer, Pulled* pulled) {
  std::vector<ExprPtr> kept;
  for (const ExprPtr& term : Conjuncts(predicate)) {
    (UsesAny(term, outer) || term->can_fail() || term->is_volatile() ? pulled->terms : kept)
        .push_back(term);
  }
  return kept;
}

std::optional<Pulled> PullUp(const PlanPtr& node, const ColumnSet& outer);

// Each equality with the outer row becomes one more key to group by.
std::optional<Pulled> PullThroughAggregate(const PlanPtr& node, const ColumnSet& outer) {
  plan::Aggregate aggregate = *node->As<plan::Aggregate>();
  if (aggregate.set_index || !CanSeeMoreRows(*node, outer)) return std::nullopt;
  std::optional<Pulled> pulled = PullUp(node->input(0), outer);
  if (!pulled) return std::nullopt;
  const SQLSchema& inner = pulled->plan->schema();
  for (ExprPtr& term : pulled->terms) {
    if (term->can_fail() || term->is_volatile()) return std::nullopt;
    if (!UsesAny(term, inner)) continue;
    const auto* comparison = term->As<expr::Comparison>();
    if (comparison == nullptr ||
        (comparison->op != CompareOp::kEqual && comparison->op != CompareOp::kNotDistinct))
      return std::nullopt;
    const size_t side = UsesAny(term->arg(0), inner) ? 0 : 1;
    if (UsesAny(term->arg(side), outer) || UsesAny(term->arg(1 - side), inner)) return std::nullopt;
    aggregate.groups.push_back(Compute(term->arg(side)));
    term = MakeComparison(comparison->op, MakeColumn(aggregate.groups.back().field),
                          term->arg(1 - side));
  }
  pulled->plan = PlanNode::Make(std::move(aggregate), {pulled->plan});
  return pulled;
}

std::optional<Pulled> PullThroughJoin(const PlanPtr& node, const ColumnSet& outer) {
  const plan::Join& join = *node->As<plan::Join>();
  std::optional<Pulled> left = PullUp(node->input(0), outer);
  // A filter below a padded side is not the same as one above the join, so it cannot move up.
  if (!left || join.pads_left()) return std::nullopt;
  if (join.kind != plan::Join::Kind::kInner) {
    if (!CanSeeMoreRows(*node, outer) || PlanUses(node->input(1), outer)) return std::nullopt;
    return Pulled{node->WithInputs({left->plan, node->input(1)}), left->terms};
  }
  const std::optional<Pulled> right = PullUp(node->input(1), outer);
  if (!right) return std::nullopt;
  Extend(&left->terms, right->terms);
  left->plan =
      MakeJoin(join.kind, left->plan, right->plan, SplitTerms(join.condition, outer, &*left));
  return left;
}

std::optional<Pulled> PullUp(const PlanPtr& node, const ColumnSet& outer) {
  CheckStackDepth();
  if (!PlanUses(node, outer)) return Pulled{node};
  if (node->Is<plan::Join>()) return PullThroughJoin(node, outer);
  if (const auto* aggregate = node->As<plan::Aggregate>()) {
    // Without groups it has a row even for outer rows that nothing matches.
    return aggregate->groups.empty() ? std::nullopt : PullThroughAggregate(node, outer);
  }
  const auto* filter = node->As<plan::Filter>();
  if (filter == nullptr && !(node->Is<plan::Project>() && CanSeeMoreRows(*node, outer)))
    return std::nullopt;
  std::optional<Pulled> pulled = PullUp(node->input(0), outer);
  if (!pulled) return std::nullopt;
  if (filter != nullptr) {
    pulled->plan = MakeFilter(pulled->plan, SplitTerms(filter->predicate, outer, &*pulled));
    return pulled;
  }
  plan::Project project = *node->As<plan::Project>();
  const ColumnSet needed = ColumnsOf(MakeAnd(pulled->terms));
  for (const SQLField& field : pulled->plan->schema().fields()) {
    if (needed.contains(field.id()) && node->schema().IndexOf(field.id()) < 0)
      project.columns.push_back(PassThrough(field));
  }
  pulled->plan = PlanNode::Make(std::move(project), {pulled->plan});
  return pulled;
}

// A right side that only unnests lists of the outer row, as `FROM t, json_each(t.doc)` does, needs
// no join: its steps run on the left side's rows. Null for any other.
PlanPtr UnnestOver(const PlanPtr& left, const PlanPtr& node) {
  CheckStackDepth();
  const auto* project = node->As<plan::Project>();
  if (project == nullptr && !node->Is<plan::Unnest>()) return nullptr;
  const auto* values = node->input(0)->As<plan::Values>();
  const bool is_first =
      project == nullptr && values != nullptr && values->fields.empty() && values->rows.size() == 1;
  const PlanPtr input = is_first ? left : UnnestOver(left, node->input(0));
  if (input == nullptr) return nullptr;
  if (project == nullptr) return node->WithInputs({input});
  std::vector<Computed> computed = project->columns;
  std::erase_if(computed, PassesThrough);
  return AppendColumns(input, computed);
}

}  // namespace

bool NodeUses(const PlanNode& node, const ColumnSet& columns) {
  bool uses = false;
  ForEachExpr(node, [&](const ExprPtr& e) { uses = uses || UsesAny(e, columns); });
  return uses;
}

bool PlanUses(const PlanPtr& plan, const ColumnSet& columns) {
  CheckStackDepth();
  return NodeUses(*plan, columns) || std::ranges::any_of(plan->inputs(), [&](const PlanPtr& input) {
           return PlanUses(input, columns);
         });
}

PlanPtr Decorrelate(plan::Join join, const PlanPtr& left, const PlanPtr& right) {
  join.lateral = false;
  const ColumnSet outer = Correlation(left, right);
  if (join.kind == plan::Join::Kind::kInner && !outer.empty()) {
    if (const PlanPtr rows = UnnestOver(left, right)) {
      return KeepColumns(MakeFilter(rows, Conjuncts(join.condition)),
                         left->schema().Concat(right->schema()).fields());
    }
  }
  std::optional<Pulled> pulled = PullUp(right, outer);
  if (!pulled) return JoinThroughDomain(std::move(join), left, right, outer);
  Extend(&pulled->terms, Conjuncts(join.condition));
  if (!pulled->terms.empty()) join.condition = MakeAnd(pulled->terms);
  return PlanNode::Make(std::move(join), {left, pulled->plan});
}

PlanPtr JoinScalarAggregate(const PlanPtr& left, const PlanPtr& aggregate,
                            ColumnSubstitutes* values) {
  const ColumnSet outer = Correlation(left, aggregate);
  const std::optional<Pulled> pulled =
      outer.empty() ? std::nullopt : PullThroughAggregate(aggregate, outer);
  if (!pulled) return Decorrelate({}, left, aggregate);
  // A row without a match gets NULL from the join, but a count over no rows is 0.
  for (const Computed& column : aggregate->As<plan::Aggregate>()->aggregates) {
    const Value empty = ResultOverNoRows(*column.expr);
    if (!empty.is_null())
      values->emplace(column.field.id(),
                      MakeCoalesce({MakeColumn(column.field), MakeLiteral(empty)}));
  }
  return MakeJoin(plan::Join::Kind::kLeft, left, pulled->plan, pulled->terms);
}

}  // namespace bowstring
