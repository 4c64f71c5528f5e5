// An ASOF join is a lateral join with the nearest row, which the optimizer makes one search of the
// sorted right side for each left row:
//
//   Join lateral
//     The left rows
//     Limit 1
//       Sort right.time DESC
//         Filter right.key = left.key AND right.time <= left.time
//           The right rows
//
// A RIGHT or FULL join needs the right rows that are nobody's nearest as well. So those are
// numbered, the lateral join finds just a number, and a join of the wanted kind fetches the row.
//
// A POSITIONAL join is a full join on row numbers, which execution/join/positional_join.h knows.
#include "binder/ordered_joins.h"

#include <arrow/type.h>

#include "binder/plan_parts.h"
#include "common/collections.h"

namespace bowstring {
namespace {

struct AsOfCondition {
  std::vector<plan::JoinKey> keys;
  // The inequality, as `left_time op right_time`.
  ExprPtr left_time;
  ExprPtr right_time;
  CompareOp op = CompareOp::kGreaterEqual;
  // The other terms, by the sides that they use.
  std::vector<ExprPtr> on_left;
  std::vector<ExprPtr> on_right;
  std::vector<ExprPtr> on_both;

  bool looks_ahead() const { return op == CompareOp::kLess || op == CompareOp::kLessEqual; }
};

Status NeedsOneInequality(std::string_view found) {
  return Error(ErrorCode::kInvalidQuery,
               "an ASOF join needs one inequality between its sides, and has ", found)
      .Hint("compare the sides' times once, as in a.t >= b.t, and their other keys with =")
      .ToStatus();
}

Result<AsOfCondition> SplitAsOfCondition(const ExprPtr& condition, const SQLSchema& left,
                                         const SQLSchema& right) {
  using enum CompareOp;
  AsOfCondition parts;
  for (const ExprPtr& term : Conjuncts(condition)) {
    if (!UsesAny(term, right) || !UsesAny(term, left)) {
      (UsesAny(term, right) ? parts.on_right : parts.on_left).push_back(term);
      continue;
    }
    const auto* comparison = term->As<expr::Comparison>();
    const size_t side = comparison != nullptr && UsesAny(term->arg(0), right) ? 1 : 0;
    if (comparison == nullptr || comparison->op == kNotEqual || comparison->op == kDistinct ||
        UsesAny(term->arg(side), right) || UsesAny(term->arg(1 - side), left)) {
      parts.on_both.push_back(term);
    } else if (comparison->op == kEqual || comparison->op == kNotDistinct) {
      parts.keys.push_back({term->arg(side), term->arg(1 - side), comparison->op == kNotDistinct});
    } else {
      if (parts.left_time != nullptr) return NeedsOneInequality("several");
      parts.left_time = term->arg(side);
      parts.right_time = term->arg(1 - side);
      parts.op = side == 0 ? comparison->op : Mirrored(comparison->op);
    }
  }
  if (parts.left_time == nullptr) return NeedsOneInequality("none");
  return parts;
}

// `value`, or a column for it that is added to `*side` if it must be computed once for each row, or
// if it uses a query around the join.
ExprPtr ComputedOnce(const ExprPtr& value, PlanPtr* side) {
  if (!value->can_fail() && !value->is_volatile() && !value->has_subquery() &&
      UsesOnly(value, (*side)->schema()))
    return value;
  const Appended appended = AppendColumn(*side, value);
  *side = appended.plan;
  return appended.column();
}

// Of equally near rows, `tie_break` picks one.
PlanPtr JoinNearest(plan::Join::Kind kind, const AsOfCondition& parts, PlanPtr left, PlanPtr right,
                    const std::optional<OrderKey>& tie_break) {
  right = MakeFilter(right, parts.on_right);
  std::vector<ExprPtr> terms;
  const auto compare = [&](CompareOp op, const ExprPtr& on_left, const ExprPtr& on_right) {
    terms.push_back(
        MakeComparison(op, ComputedOnce(on_left, &left), ComputedOnce(on_right, &right)));
  };
  for (const plan::JoinKey& key : parts.keys)
    compare(key.nulls_equal ? CompareOp::kNotDistinct : CompareOp::kEqual, key.left, key.right);
  compare(parts.op, parts.left_time, parts.right_time);
  plan::Sort nearest_first{{{terms.back()->arg(1), {!parts.looks_ahead(), false}}}};
  if (tie_break) nearest_first.keys.push_back(*tie_break);
  if (!parts.on_left.empty()) terms.push_back(ComputedOnce(MakeAnd(parts.on_left), &left));
  Extend(&terms, parts.on_both);
  const PlanPtr sorted = PlanNode::Make(std::move(nearest_first), {MakeFilter(right, terms)});
  return PlanNode::Make(plan::Join{.kind = kind, .lateral = true},
                        {left, PlanNode::Make(plan::Limit{1}, {sorted})});
}

// The right side's columns, then its keys, its time, whether the row can match, and its number.
PlanPtr NumberCandidates(const AsOfCondition& parts, const PlanPtr& right) {
  std::vector<Computed> columns =
      Map(parts.keys, [](const plan::JoinKey& key) { return Compute(key.right); });
  columns.push_back(Compute(parts.right_time));
  columns.push_back(Compute(MakeAnd(parts.on_right)));
  // A correlated subquery computes these rows for each read. In this order a number means an
  // equally good match both times, in whatever order the rows come.
  const std::vector<OrderKey> order =
      Map(columns, [](const Computed& column) { return OrderKey{MakeColumn(column.field), {}}; });
  return AppendRowNumber(AppendColumns(right, columns), order).plan;
}

PlanPtr JoinKeepingRight(plan::Join::Kind kind, AsOfCondition parts, const PlanPtr& left,
                         const PlanPtr& right) {
  const PlanPtr numbered = NumberCandidates(parts, right);
  const SharedRows candidates("candidates", CopyWithNewIds(numbered));
  const PlanPtr read = candidates.Read();
  const size_t count = parts.keys.size();
  const auto own = Map(std::span(read->schema().fields()).last(count + 3),
                       [](const SQLField& field) { return MakeColumn(field); });
  for (size_t i = 0; i < count; ++i) parts.keys[i].right = own[i];
  parts.right_time = own[count];
  parts.on_right = {own[count + 1]};
  const std::vector<SQLField>& fields = numbered->schema().fields();
  return candidates.Around(MakeJoin(
      kind, JoinNearest(plan::Join::Kind::kLeft, parts, left, read, OrderKey{own.back(), {}}),
      candidates.ReadAs(fields),
      {MakeComparison(CompareOp::kEqual, own.back(), MakeColumn(fields.back()))}));
}

}  // namespace

Result<PlanPtr> AsOfJoin(const plan::Join& join, const PlanPtr& left, const PlanPtr& right,
                         bool follows_row_order) {
  ASSIGN_OR_RETURN(const AsOfCondition parts,
                   SplitAsOfCondition(join.condition, left->schema(), right->schema()));
  // A row has a nearest match if it has any.
  if (!join.outputs_right()) return PlanNode::Make(join, {left, right});
  if (!join.pads_left() && follows_row_order) {
    const Appended place = AppendRowNumber(right);
    return JoinNearest(join.kind, parts, left, place.plan,
                       OrderKey{place.column(), {!parts.looks_ahead(), false}});
  }
  if (!join.pads_left()) return JoinNearest(join.kind, parts, left, right, std::nullopt);
  if (parts.on_both.empty()) return JoinKeepingRight(join.kind, parts, left, right);
  return Error(ErrorCode::kNotSupported,
               "a RIGHT or FULL ASOF join compares its sides only by equalities and one inequality")
      .ToStatus();
}

PlanPtr PositionalJoin(const PlanPtr& left, const PlanPtr& right) {
  const Appended a = AppendRowNumber(left);
  const Appended b = AppendRowNumber(right);
  return SortBy(MakeJoin(plan::Join::Kind::kFull, a.plan, b.plan,
                         {MakeComparison(CompareOp::kEqual, a.column(), b.column())}),
                MakeCoalesce({a.column(), b.column()}));
}

}  // namespace bowstring
