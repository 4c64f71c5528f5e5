// This is an ordinary recursion with UNION ALL, of whose rows the last for each key is the result.
// A step sees only the round before. So if it reads the result so far, each round also carries that
// result on, in rows that are flagged as not new, until a round has had no new row.
#include "binder/keyed_recursion.h"

#include <arrow/type.h>

#include "binder/plan_parts.h"
#include "common/collections.h"

namespace bowstring {
namespace {

Relation Flagged(const Relation& rows, bool is_new) {
  const Computed flag{SQLField(arrow::field("is_new", arrow::boolean())),
                      MakeLiteral(Value::Boolean(is_new))};
  std::vector<SQLField> fields = rows.Visible();
  fields.push_back(flag.field);
  return {AppendColumns(rows.VisiblePlan(), {flag}), SQLSchema(std::move(fields))};
}

Relation WithoutFlag(const PlanPtr& plan, const Relation& flagged) {
  std::vector<SQLField> fields = flagged.names.fields();
  fields.pop_back();
  return {KeepColumns(plan, fields), SQLSchema(fields)};
}

Relation NewRows(const Relation& flagged) {
  return {MakeFilter(flagged.plan, {MakeColumn(flagged.names.fields().back())}), flagged.names};
}

}  // namespace

Result<KeyedRecursion> KeyedRecursion::Declare(const std::string& name, const Relation& anchor,
                                               NameParts keys) {
  KeyedRecursion recursion;
  recursion.anchor_ = anchor;
  for (const Identifier& key : keys) {
    ASSIGN_OR_RETURN(const int index, FindColumn(anchor.names, {&key, 1}));
    RETURN_IF_ERROR(CheckComparable(anchor.names.field(index).logical_type(), key.span));
    recursion.keys_.push_back(index);
  }
  recursion.rounds_ = Builder::DeclareRecursiveCte(name, Flagged(anchor, true));
  const Relation fresh = NewRows(Builder::ReadCte(recursion.rounds_));
  recursion.working_ = Builder::DefineCte(name, WithoutFlag(fresh.plan, fresh));
  recursion.recurring_ =
      Builder::DefineCte(name, recursion.LatestRows(Builder::ReadCte(recursion.rounds_)));
  return recursion;
}

Relation KeyedRecursion::LatestRows(const Relation& flagged) const {
  const Appended place = AppendRowNumber(flagged.plan);
  const SortOrder descending{true, true};
  const PlanPtr latest = FirstOfEach(
      place.plan, Map(keys_, [&](int key) { return flagged.names.field(key); }),
      {{MakeColumn(flagged.names.fields().back()), descending}, {place.column(), descending}});
  return WithoutFlag(latest, flagged);
}

Result<Relation> KeyedRecursion::Finish(const Builder& builder, const Relation& step,
                                        bool reads_working, bool reads_recurring) const {
  if (!reads_working && !reads_recurring) {
    ASSIGN_OR_RETURN(const Relation both,
                     builder.Combine(SetOperator::kUnion, true, false, {anchor_, step}));
    return LatestRows(Flagged(both, true));
  }
  // A recursion without the flag checks the step's columns, and converts them.
  Cte plain = rounds_;
  plain.fields.pop_back();
  ASSIGN_OR_RETURN(const Relation checked, builder.Recursive(plain, anchor_, step, true));
  Relation round = Flagged(Relation::Of(checked.plan->input(1)), true);
  if (reads_recurring) {
    ASSIGN_OR_RETURN(round, builder.Combine(SetOperator::kUnion, true, false,
                                            {Flagged(Builder::ReadCte(recurring_), false), round}));
    const PlanPtr any_new = PlanNode::Make(plan::Limit{1}, {Builder::ReadCte(working_).plan});
    round.plan = MakeJoin(plan::Join::Kind::kSemi, round.plan, any_new);
    round = Builder::With(recurring_, round);
  }
  ASSIGN_OR_RETURN(const Relation rounds, builder.Recursive(rounds_, Flagged(anchor_, true),
                                                            Builder::With(working_, round), true));
  return LatestRows(NewRows(rounds));
}

}  // namespace bowstring
