// Binding comparisons and IN lists, of values and of rows.
#include "binder/comparisons.h"

#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"

namespace bowstring {

using syntax::NodeList;
using syntax::NodePtr;
using syntax::Operator;

namespace {

bool IsScalarSubquery(const NodePtr& node) {
  const auto* subquery = node->As<syntax::Subquery>();
  return subquery != nullptr && subquery->kind == SubqueryKind::kScalar && !subquery->is_list;
}

}  // namespace

Status CheckWidth(size_t expected, size_t actual) {
  if (expected == actual) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "a row of ", actual, " columns stands where ", expected,
               expected == 1 ? " is" : " are", " expected")
      .ToStatus();
}

Result<std::vector<ExprPtr>> ComparedSides(CompareOp op, std::vector<ExprPtr> sides,
                                           const BindContext& context) {
  ASSIGN_OR_RETURN(sides, KeysOf(std::move(sides), context));
  const bool is_ordering = Mirrored(op) != op;
  ASSIGN_OR_RETURN(const LogicalType type,
                   (is_ordering ? OrderingType : ComparisonType)(Map(sides, ArgumentOf)));
  for (ExprPtr& side : sides) {
    ASSIGN_OR_RETURN(side, MakeCast(side, type, context));
  }
  return sides;
}

ExprPtr CompareFields(CompareOp op, const std::vector<std::vector<ExprPtr>>& pairs) {
  using enum CompareOp;
  using Args = std::vector<ExprPtr>;
  const auto compare = [](CompareOp how, const Args& sides) {
    return MakeComparison(how, sides[0], sides[1]);
  };
  const auto each = [&] {
    return Map(pairs, [&](const Args& sides) { return compare(op, sides); });
  };
  if (op == kEqual || op == kNotDistinct) return MakeAnd(each());
  if (op == kNotEqual || op == kDistinct) return MakeOr(each());
  const CompareOp strict = op == kLess || op == kLessEqual ? kLess : kGreater;
  ExprPtr rest = compare(op, pairs.back());
  for (size_t i = pairs.size() - 1; i-- > 0;)
    rest = MakeOr({compare(strict, pairs[i]), MakeAnd({compare(kEqual, pairs[i]), rest})});
  return rest;
}

Result<Binder::Args> Binder::BindSides(CompareOp op, const NodePtr& left, const NodePtr& right) {
  Args sides;
  ASSIGN_OR_RETURN(sides.emplace_back(), Bind(left));
  expects_text_ = IsText(sides[0]->type()) && right->As<syntax::Column>() != nullptr;
  const Result<ExprPtr> other = Bind(right);
  expects_text_ = false;
  ASSIGN_OR_RETURN(sides.emplace_back(), other);
  return ComparedSides(op, std::move(sides), context());
}

// A row in a row compares as its fields would in its place.
Status Binder::BindFields(CompareOp op, const NodePtr& left, const NodePtr& right,
                          std::vector<Args>* pairs) {
  CheckStackDepth();
  if ((left->Is(Operator::kRow) && IsScalarSubquery(right)) ||
      (IsScalarSubquery(left) && right->Is(Operator::kRow))) {
    const size_t width = (left->Is(Operator::kRow) ? left : right)->args.size();
    const auto fields = [&](const NodePtr& side) {
      return side->Is(Operator::kRow) ? BindAll(side->args) : BindRowSubquery(*side, width);
    };
    ASSIGN_OR_RETURN(const Args first, fields(left));
    ASSIGN_OR_RETURN(const Args second, fields(right));
    for (size_t i = 0; i < width; ++i) {
      ASSIGN_OR_RETURN(pairs->emplace_back(), ComparedSides(op, {first[i], second[i]}, context()));
    }
    return Status::OK();
  }
  if (!left->Is(Operator::kRow) || !right->Is(Operator::kRow))
    return BindSides(op, left, right).Value(&pairs->emplace_back());
  RETURN_IF_ERROR(CheckWidth(left->args.size(), right->args.size()));
  for (size_t i = 0; i < left->args.size(); ++i)
    RETURN_IF_ERROR(BindFields(op, left->args[i], right->args[i], pairs));
  return Status::OK();
}

Result<ExprPtr> Binder::BindComparison(CompareOp op, const NodePtr& left, const NodePtr& right) {
  std::vector<Args> pairs;
  RETURN_IF_ERROR(BindFields(op, left, right, &pairs));
  return CompareFields(op, pairs);
}

Result<ExprPtr> Binder::BindIn(const NodeList& args) {
  if (args[0]->Is(Operator::kRow)) {
    RETURN_IF_ERROR(limits::kExpressionNodes.Check(args[0]->size * (args.size() - 1)));
    ASSIGN_OR_RETURN(const Args tests, TryMap(std::span(args).subspan(1), [&](const NodePtr& item) {
                       return BindComparison(CompareOp::kEqual, args[0], item);
                     }));
    return MakeOr(tests);
  }
  ASSIGN_OR_RETURN(Args bound, BindAll(args));
  ASSIGN_OR_RETURN(bound, KeysOf(std::move(bound), context()));
  // Each item is compared in the type that `=` would use, so the items of one type make one list.
  // A volatile value must be computed once, so all of its items share a type.
  std::optional<LogicalType> shared;
  if (bound[0]->is_volatile()) {
    ASSIGN_OR_RETURN(shared, ComparisonType(Map(bound, ArgumentOf)));
  }
  std::vector<std::pair<LogicalType, Args>> lists;
  for (const ExprPtr& item : std::span(bound).subspan(1)) {
    CountStep();
    LogicalType type = shared.value_or(LogicalType());
    if (!shared) {
      ASSIGN_OR_RETURN(type, ComparisonType(std::array{ArgumentOf(bound[0]), ArgumentOf(item)}));
    }
    auto list = std::ranges::find_if(lists, [&](auto& own) { return own.first == type; });
    if (list == lists.end()) list = lists.insert(list, {type, {bound[0]}});
    list->second.push_back(item);
  }
  Args tests;
  for (const auto& [type, operands] : lists) {
    ASSIGN_OR_RETURN(const Args cast, CastAll(operands, type));
    const auto items = std::span(cast).subspan(1);
    if (items.size() > 1 && std::ranges::all_of(items, LiteralOf)) {
      tests.push_back(BoundExpr::Make(expr::InList{}, cast, LogicalType::Boolean()));
      continue;
    }
    for (const ExprPtr& item : items)
      tests.push_back(MakeComparison(CompareOp::kEqual, cast[0], item));
  }
  return MakeOr(tests);
}

}  // namespace bowstring
