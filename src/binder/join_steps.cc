// The steps that join two frames.
#include <arrow/type.h>

#include "binder/keep_order.h"
#include "binder/step_input.h"
#include "common/collections.h"
#include "plan/aggregate_calls.h"
#include "plan/plan_util.h"

namespace bowstring {
namespace {

// The right frame with ids of its own. If it uses the left's columns, through Outer, the join is
// lateral.
Result<Relation> RightSide(const StepInput& left, const Relation& right) {
  const Binder scope = left.builder.Scope(left.frame.names, {"a join"});
  return OuterReferences(right.plan).empty() ? scope.Correlate(right) : scope.Enclose(right);
}

// A join that keeps the left rows, or filters them, keeps their order too.
Result<Relation> JoinSides(const StepInput& left, const Relation& right, const JoinSpec& spec) {
  const auto join = [&](const Relation& rows) {
    return left.builder.Join(rows, right, spec, true);
  };
  const bool follows_left = spec.type == JoinType::kLeft || spec.type == JoinType::kSemi ||
                            spec.type == JoinType::kAnti || spec.pairing == ast::JoinPairing::kAsOf;
  return follows_left ? InOrderOf(left.frame, join) : join(left.frame);
}

Result<Relation> JoinFrames(const StepInput& left, const Relation& right, const JoinSpec& spec) {
  ASSIGN_OR_RETURN(const Relation side, RightSide(left, right));
  return JoinSides(left, side, spec);
}

Result<Identifier> SharedKey(const std::string& key) {
  ASSIGN_OR_RETURN(Name name, ParseName(key));
  if (name.size() == 1) return std::move(name[0]);
  return Error(ErrorCode::kInvalidQuery, "the key ", key,
               " has a qualifier, but names a column of both sides")
      .Hint("write the bare name, or join on a condition")
      .ToStatus();
}

// Each key is looked up on its own side, so both may have its name.
Result<syntax::NodeList> EqualKeys(const StepInput& left, std::span<const SelectItem> left_keys,
                                   const StepInput& right, std::span<const SelectItem> right_keys) {
  ASSIGN_OR_RETURN(const auto a, left.ResolveAll(left_keys));
  ASSIGN_OR_RETURN(const auto b, right.ResolveAll(right_keys));
  if (a.size() != b.size()) {
    return Error(ErrorCode::kInvalidArgument, "the left side has ", a.size(),
                 a.size() == 1 ? " key" : " keys", " and the right side ", b.size())
        .ToStatus();
  }
  syntax::NodeList terms;
  for (size_t i = 0; i < a.size(); ++i)
    terms.push_back((Expr(ResolvedColumn(a[i])) == Expr(ResolvedColumn(b[i]))).node());
  return terms;
}

syntax::NodePtr AllOf(syntax::NodeList terms) {
  if (terms.size() > 1) return syntax::Make(syntax::Operator::kAnd, std::move(terms));
  return terms.empty() ? nullptr : terms[0];
}

Status NoKeys() {
  return Error(ErrorCode::kInvalidArgument, "a join on keys needs at least one").ToStatus();
}

Status CheckAsOf(const AsOfOptions& join) {
  if (join.type != JoinType::kLeft && join.type != JoinType::kInner)
    return Error(ErrorCode::kInvalidArgument, "an as-of join is a left or an inner one").ToStatus();
  if (join.on.empty() ? join.left_on && join.right_on : !join.left_on && !join.right_on)
    return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "an as-of join takes on, or else left_on and right_on")
      .ToStatus();
}

// As `left time op right time`.
CompareOp TimeComparison(const AsOfOptions& join) {
  using enum CompareOp;
  if (join.direction == AsOfOptions::Direction::kForward)
    return join.allow_exact_matches ? kLessEqual : kLess;
  return join.allow_exact_matches ? kGreaterEqual : kGreater;
}

// Tested after the search, which would otherwise pass every row that is too far away.
Result<Relation> WithinTolerance(const StepInput& joined, const Expr& is_near,
                                 const SQLSchema& right, JoinType type) {
  if (type == JoinType::kInner) return joined.builder.Filter(joined.frame, is_near.node());
  ASSIGN_OR_RETURN(const ExprPtr test, joined.Scope({"a tolerance"}).BindCondition(is_near.node()));
  std::vector<SQLField> names = joined.frame.names.fields();
  std::vector<Computed> blanked;
  for (SQLField& field : names) {
    if (right.IndexOf(field.id()) < 0) continue;
    const ExprPtr value = MakeMasked(test, MakeColumn(field));
    field = field.WithId(NewColumnId());
    blanked.push_back({field, value});
  }
  return Relation{AppendColumns(joined.frame.plan, blanked), SQLSchema(std::move(names))};
}

}  // namespace

Result<Relation> BindOver(const StepInput& left, const step::Join& join, const Relation& right) {
  return JoinFrames(left, right, {join.type, join.condition});
}

Result<Relation> BindOver(const StepInput& left, const step::JoinUsing& join,
                          const Relation& right) {
  if (join.keys.empty()) return NoKeys();
  ASSIGN_OR_RETURN(Name keys, TryMap(join.keys, SharedKey));
  return JoinFrames(left, right, {.type = join.type, .using_columns = std::move(keys)});
}

Result<Relation> BindOver(const StepInput& left, const step::JoinOn& join, const Relation& right) {
  ASSIGN_OR_RETURN(const Relation side, RightSide(left, right));
  ASSIGN_OR_RETURN(
      syntax::NodeList terms,
      EqualKeys(left, join.left_keys, {left.context, left.builder, side}, join.right_keys));
  if (terms.empty()) return NoKeys();
  return JoinSides(left, side, {join.type, AllOf(std::move(terms))});
}

Result<Relation> BindOver(const StepInput& left, const step::NaturalJoin& join,
                          const Relation& right) {
  return JoinFrames(left, right, {.type = join.type, .natural = true});
}

Result<Relation> BindOver(const StepInput& left, const AsOfOptions& join, const Relation& right) {
  RETURN_IF_ERROR(CheckAsOf(join));
  ASSIGN_OR_RETURN(const Relation side, RightSide(left, right));
  const StepInput other{left.context, left.builder, side};
  JoinSpec spec{.type = join.type, .pairing = ast::JoinPairing::kAsOf, .follows_row_order = true};
  ASSIGN_OR_RETURN(spec.using_columns, TryMap(join.by, SharedKey));
  ASSIGN_OR_RETURN(syntax::NodeList terms, EqualKeys(left, join.by_left, other, join.by_right));
  ASSIGN_OR_RETURN(const SQLField left_time, left.Resolve(join.left_on.value_or(join.on)));
  ASSIGN_OR_RETURN(const SQLField right_time, other.Resolve(join.right_on.value_or(join.on)));
  const Expr a(ResolvedColumn(left_time)), b(ResolvedColumn(right_time));
  if (join.on.empty()) {
    terms.push_back(syntax::Make(syntax::Comparison{TimeComparison(join)}, {a.node(), b.node()}));
    spec.last_key = CompareOp::kEqual;
  } else {
    ASSIGN_OR_RETURN(spec.using_columns.emplace_back(), SharedKey(join.on));
    spec.last_key = TimeComparison(join);
  }
  spec.on = AllOf(std::move(terms));
  ASSIGN_OR_RETURN(Relation joined, JoinSides(left, side, spec));
  if (!join.tolerance) return joined;
  RETURN_IF_ERROR(left.builder.Scope({}, {"a tolerance"}).BindConstant(join.tolerance->node()));
  const bool looks_back = join.direction == AsOfOptions::Direction::kBackward;
  return WithinTolerance({left.context, left.builder, joined},
                         looks_back ? a <= b + *join.tolerance : b <= a + *join.tolerance,
                         side.names, join.type);
}

}  // namespace bowstring
