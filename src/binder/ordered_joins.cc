// An ASOF join is a merge of its two sides, which a window function does. The right rows are
// numbered. Their keys, times and numbers are put in one table with the left rows, and that is
// sorted by key and time. The match of a left row is then the last number before it, and a hash
// join of the wanted kind fetches that row:
//
//   Join on match = n
//     Filter n IS NULL
//       Window match = last_value(n IGNORE NULLS) OVER (PARTITION BY key ORDER BY time, n DESC)
//         Union of the left rows with NULL for n, and of the numbered rows
//     The numbered rows
//
// Where left and right rows have the same time, the place of NULL in the order of n decides whether
// they match. So the work is two sorts, however many pairs satisfy the inequality.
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
  bool has_other_term_on_both = false;

  bool looks_ahead() const { return op == CompareOp::kLess || op == CompareOp::kLessEqual; }
  bool is_strict() const { return op == CompareOp::kLess || op == CompareOp::kGreater; }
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
      parts.has_other_term_on_both = true;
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

// A term on both sides may rule out the nearest row and admit any other, so all pairs are tried.
Result<PlanPtr> NearestOfAllPairs(const plan::Join& join, const AsOfCondition& parts,
                                  const PlanPtr& left, const PlanPtr& right) {
  if (!join.outputs_right()) return PlanNode::Make(join, {left, right});
  if (join.pads_left()) {
    return Error(ErrorCode::kNotSupported,
                 "a RIGHT or FULL ASOF join compares its sides only by equalities and one "
                 "inequality")
        .ToStatus();
  }
  const Appended rows = AppendRowNumber(left);
  const Appended candidates = AppendRowNumber(right);
  return FirstOfEach(
      PlanNode::Make(join, {rows.plan, candidates.plan}), {rows.field},
      {{parts.right_time, {!parts.looks_ahead(), false}}, {candidates.column(), {}}});
}

// The right side's columns, then its keys, its time, whether the row can match, and its number.
PlanPtr NumberCandidates(const AsOfCondition& parts, const PlanPtr& right) {
  std::vector<Computed> columns;
  std::vector<ExprPtr> tests = parts.on_right;
  const auto add = [&](const ExprPtr& value, bool may_be_null) {
    columns.push_back(Compute(value));
    if (!may_be_null) tests.push_back(MakeNot(MakeIsNull(MakeColumn(columns.back().field))));
  };
  for (const plan::JoinKey& key : parts.keys) add(key.right, key.nulls_equal);
  add(parts.right_time, false);
  const Appended tested = AppendColumn(AppendColumns(right, columns), MakeAnd(tests));
  // A correlated subquery computes these rows for each read. In this order a number means an
  // equally good match both times, in whatever order the rows come.
  std::vector<OrderKey> order =
      Map(columns, [](const Computed& column) { return OrderKey{MakeColumn(column.field), {}}; });
  order.push_back({tested.column(), {}});
  return AppendRowNumber(tested.plan, order).plan;
}

// The left rows, each with the number of its match or NULL.
Result<Appended> FindMatches(const AsOfCondition& parts, const PlanPtr& left,
                             const PlanPtr& candidates) {
  std::vector<Computed> added =
      Map(parts.keys, [](const plan::JoinKey& key) { return Compute(key.left); });
  const std::vector<SQLField> keys = Map(added, std::mem_fn(&Computed::field));
  const ExprPtr time = MakeColumn(added.emplace_back(Compute(parts.left_time)).field);
  const ExprPtr number = MakeColumn(
      added.emplace_back(Compute(MakeLiteral(Value::Null(LogicalType::BigInt())))).field);
  const PlanPtr probes = AppendColumns(left, added);

  const auto own = std::span(candidates->schema().fields()).last(keys.size() + 3);
  plan::Project marks{Map(left->schema().fields(), [](const SQLField& field) {
    return Compute(MakeLiteral(Value::Null(field.logical_type())));
  })};
  Extend(&marks.columns, Map(own.first(keys.size() + 1), PassThrough));
  marks.columns.push_back(PassThrough(own.back()));
  const PlanPtr usable = MakeFilter(candidates, {MakeColumn(own[keys.size() + 1])});

  // The union takes over the ids of the left side.
  const auto fields = Map(probes->schema().fields(), [](const SQLField& field) {
    return field.WithField(field.field()->WithNullable(true));
  });
  const PlanPtr merged =
      PlanNode::Make(plan::SetOperation{.fields = fields},
                     {CopyWithNewIds(probes), PlanNode::Make(std::move(marks), {usable})});
  // A left row without a time comes before all candidates.
  ASSIGN_OR_RETURN(const ExprPtr last, MakeWindowCall("last_value", {number}, keys,
                                                      {{time, {parts.looks_ahead(), true}},
                                                       {number, {true, parts.is_strict()}}},
                                                      true));
  Appended match = AppendWindow(merged, last);
  match.plan = MakeFilter(match.plan, {MakeIsNull(number)});
  return match;
}

}  // namespace

Result<PlanPtr> AsOfJoin(const plan::Join& join, const PlanPtr& left, const PlanPtr& right) {
  ASSIGN_OR_RETURN(const AsOfCondition parts,
                   SplitAsOfCondition(join.condition, left->schema(), right->schema()));
  if (parts.has_other_term_on_both) return NearestOfAllPairs(join, parts, left, right);
  const PlanPtr numbered = NumberCandidates(parts, right);
  const std::vector<SQLField>& fields = numbered->schema().fields();
  const SharedRows candidates("candidates", CopyWithNewIds(numbered));
  ASSIGN_OR_RETURN(const Appended match, FindMatches(parts, left, candidates.Read()));
  std::vector<ExprPtr> terms = parts.on_left;
  terms.push_back(MakeComparison(CompareOp::kEqual, match.column(), MakeColumn(fields.back())));
  return candidates.Around(MakeJoin(join.kind, match.plan, candidates.ReadAs(fields), terms));
}

PlanPtr PositionalJoin(const PlanPtr& left, const PlanPtr& right) {
  const Appended a = AppendRowNumber(left);
  const Appended b = AppendRowNumber(right);
  return SortBy(MakeJoin(plan::Join::Kind::kFull, a.plan, b.plan,
                         {MakeComparison(CompareOp::kEqual, a.column(), b.column())}),
                MakeCoalesce({a.column(), b.column()}));
}

}  // namespace bowstring
