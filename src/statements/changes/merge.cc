// Binding UPDATE, DELETE and MERGE.
#include <algorithm>
#include <utility>

#include "common/collections.h"
#include "statements/changes/change_binder.h"

namespace bowstring {

Result<BoundStatement> ChangeBinder::Bind(const ast::UpdateOrDelete& statement) {
  return Run(statement.table, [&] { return PlanUpdateOrDelete(statement); });
}

Result<BoundStatement> ChangeBinder::Bind(const ast::Merge& merge) {
  return Run(merge.table, [&] { return PlanMerge(merge); });
}

Result<ChangePlan> ChangeBinder::PlanUpdateOrDelete(const ast::UpdateOrDelete& statement) {
  ASSIGN_OR_RETURN(const Relation joined, planner_.JoinToTarget(target_, statement.from));
  ASSIGN_OR_RETURN(BoundClause clause, BindClause(statement.clause, joined));
  PlanPtr rows = MakeFilter(joined.plan, Conjuncts(std::exchange(clause.condition, nullptr)));
  const bool deletes = clause.action == Action::kDelete;
  const bool returns = !common_.returning.items.empty();
  if (deletes && returns && !statement.from.empty()) {
    // A row is returned once, however many rows match it.
    const Computed number = Compute(MakeRowNumber({row_id_}, {}));
    rows = MakeFilter(PlanNode::Make(plan::Window{{number}}, {rows}),
                      {MakeComparison(CompareOp::kEqual, MakeColumn(number.field),
                                      MakeLiteral(Value::Int64(1)))});
  }
  ASSIGN_OR_RETURN(ChangePlan change, Finish(rows, {std::move(clause)}));
  change.allows_repeats = deletes;
  change.deletes_all = deletes && !returns && rows == target_.plan;
  return change;
}

ExprPtr ChangeBinder::MarkSide(Relation* side) {
  const Computed mark = Compute(MakeLiteral(Value::Boolean(true)));
  side->plan = AppendColumns(side->plan, {mark});
  return MakeNot(MakeIsNull(MakeColumn(mark.field)));
}

Result<ChangePlan> ChangeBinder::PlanMerge(const ast::Merge& merge) {
  using enum ast::ChangeClause::Match;
  // The cross join is made only to plan the source and to check its name.
  ASSIGN_OR_RETURN(const Relation both, planner_.JoinToTarget(target_, {&merge.source, 1}));
  const std::vector<SQLField>& names = both.names.fields();
  Relation source{both.plan->input(1),
                  SQLSchema({names.begin() + target_.names.num_fields(), names.end()})};
  Relation target = target_;

  const auto has = [&](ast::ChangeClause::Match match) {
    return std::ranges::count(merge.clauses, match, &ast::ChangeClause::match) > 0;
  };
  const ExprPtr has_target = has(kNotMatched) ? MarkSide(&target) : MakeAnd({});
  const ExprPtr has_source = has(kNotMatchedBySource) ? MarkSide(&source) : MakeAnd({});
  JoinSpec spec{JoinType::kInner, merge.on, merge.using_columns};
  if (has(kNotMatched)) spec.type = JoinType::kRight;
  if (has(kNotMatchedBySource)) spec.type = has(kNotMatched) ? JoinType::kFull : JoinType::kLeft;
  ASSIGN_OR_RETURN(const Relation joined, Builder(environment()).Join(target, source, spec, true));

  // A clause sees only the sides that its rows have.
  const std::vector<SQLField> source_row = source.Visible();
  std::vector<BoundClause> clauses;
  for (const ast::ChangeClause& clause : merge.clauses) {
    const Relation* scope = &joined;
    std::vector<ExprPtr> terms = {has_target, has_source};
    if (clause.match != kMatched) {
      scope = clause.match == kNotMatched ? &source : &target;
      terms = {MakeNot(clause.match == kNotMatched ? has_target : has_source)};
    }
    ASSIGN_OR_RETURN(BoundClause bound, BindClause(clause, *scope, source_row));
    if (bound.condition != nullptr) terms.push_back(bound.condition);
    bound.condition = MakeAnd(terms);
    clauses.push_back(std::move(bound));
  }
  return Finish(joined.plan, std::move(clauses), true);
}

}  // namespace bowstring
