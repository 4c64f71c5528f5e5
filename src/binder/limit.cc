// LIMIT and OFFSET. Constant numbers of rows make a Limit node. Any other form numbers the rows,
// filters on that number, and sorts by it again, as the join with its bounds may shuffle them.
#include <algorithm>

#include "binder/builder.h"
#include "binder/plan_parts.h"

namespace bowstring {
namespace {

// A count, an offset or a percentage.
struct LimitBound {
  std::string_view clause;
  // What NULL stands for, which is no bound at all.
  Value unbounded;

  bool is_percent() const { return IsFloating(unbounded.type()); }

  std::string Complaint() const {
    return Concat(clause,
                  is_percent() ? " takes a percentage from 0 to 100" : " cannot be negative");
  }

  Result<ExprPtr> OfConstant(const Value& given) const {
    ASSIGN_OR_RETURN(const Value value, CastValue(given, unbounded.type(), {}));
    if (value.is_null()) return MakeLiteral(unbounded);
    if (is_percent() ? value.As<double>() >= 0 && value.As<double>() <= 100
                     : value.As<int64_t>() >= 0)
      return MakeLiteral(value);
    return Error(ErrorCode::kInvalidArgument, Complaint()).ToStatus();
  }

  // `one_row` gains the value as a column, so that it is computed once.
  Result<ExprPtr> OfVariable(const ExprPtr& given, PlanPtr* one_row) const {
    const LogicalType& type = unbounded.type();
    ASSIGN_OR_RETURN(const ExprPtr cast, MakeCast(given, type, {}));
    const Appended value = AppendColumn(*one_row, MakeCoalesce({cast, MakeLiteral(unbounded)}));
    ASSIGN_OR_RETURN(const ExprPtr zero, MakeCast(MakeLiteral(Value::Int32(0)), type, {}));
    std::vector faults = {MakeComparison(CompareOp::kLess, value.column(), zero)};
    if (is_percent())
      faults.push_back(MakeComparison(CompareOp::kGreater, value.column(), MakeLiteral(unbounded)));
    ASSIGN_OR_RETURN(ExprPtr failure, MakeCall("error", {MakeLiteral(Value::String(Complaint()))},
                                               {}, given->span()));
    ASSIGN_OR_RETURN(failure, MakeCast(failure, type, {}));
    const Appended checked = AppendColumn(
        value.plan, BoundExpr::Make(expr::Case{}, {MakeOr(faults), failure, value.column()}, type));
    *one_row = checked.plan;
    return checked.column();
  }

  Result<ExprPtr> Bind(const syntax::NodePtr& node, Binder scope, PlanPtr* one_row) const {
    if (node == nullptr) return MakeLiteral(unbounded);
    ASSIGN_OR_RETURN(const ExprPtr given, scope.Bind(node));
    const LogicalType& type = given->type();
    if (UsesAny(given, scope.columns())) {
      return Error(ErrorCode::kInvalidQuery, clause, " cannot use the columns of its own query")
          .At(node->span)
          .ToStatus();
    }
    if (!IsNumeric(type) && !IsText(type) && !IsNull(type)) {
      return Error(ErrorCode::kTypeMismatch, clause, " needs a number, not ", type.name())
          .At(node->span)
          .ToStatus();
    }
    const Value* constant = LiteralOf(given);
    return WithSpan(constant != nullptr ? OfConstant(*constant) : OfVariable(given, one_row),
                    node->span);
  }
};

// No input has more rows than this, and a count and an offset that large still add up.
constexpr int64_t kMostLimitedRows = INT64_MAX / 4;

PlanPtr ConstantLimit(const PlanPtr& input, int64_t count, int64_t offset) {
  plan::Limit limit{.offset = std::min(offset, kMostLimitedRows)};
  if (count < kMostLimitedRows) limit.count = count;
  return limit.count || offset > 0 ? PlanNode::Make(limit, {input}) : input;
}

// The sort that ends a query, whose keys a projection above it may have dropped.
Result<PlanPtr> FinalSort(PlanPtr plan) {
  if (plan->Is<plan::Project>()) plan = plan->input(0);
  if (plan->Is<plan::Sort>()) return plan;
  return Error(ErrorCode::kInvalidQuery, "WITH TIES needs an ORDER BY").ToStatus();
}

}  // namespace

Result<Relation> Builder::Limit(const Relation& input, const syntax::NodePtr& count,
                                const syntax::NodePtr& offset, ast::LimitKind kind) const {
  using enum ast::LimitKind;
  using enum CompareOp;
  if (count == nullptr && offset == nullptr) return Relation(input);
  PlanPtr bounds = OneRow().plan;
  const auto bind = [&](const syntax::NodePtr& node, const LimitBound& bound) {
    return bound.Bind(node, Scope(input.names, {bound.clause}), &bounds);
  };
  const Value all = kind == kPercent ? Value::Double(100) : Value::Int64(kMostLimitedRows);
  ASSIGN_OR_RETURN(ExprPtr wanted, bind(count, {"LIMIT", all}));
  ASSIGN_OR_RETURN(const ExprPtr skipped, bind(offset, {"OFFSET", Value::Int64(0)}));
  const bool is_constant = bounds->inputs().empty();
  if (is_constant && kind == kRows) {
    return Relation{ConstantLimit(input.plan, LiteralOf(wanted)->As<int64_t>(),
                                  LiteralOf(skipped)->As<int64_t>()),
                    input.names, input.written};
  }

  PlanPtr plan = input.plan;
  std::vector<OrderKey> order;
  if (kind == kWithTies) {
    ASSIGN_OR_RETURN(const PlanPtr sort, FinalSort(plan));
    order = sort->As<plan::Sort>()->keys;
    plan = sort->input(0);
  }
  std::vector calls = {Compute(MakeRowNumber({}, order))};
  if (kind == kWithTies) {
    ASSIGN_OR_RETURN(const ExprPtr rank, MakeWindowCall("rank", {}, {}, order));
    calls.push_back(Compute(rank));
  }
  plan = PlanNode::Make(plan::Window{calls}, {plan});
  const ExprPtr place = MakeColumn(calls[0].field);
  std::vector terms = {MakeComparison(kGreater, place, skipped)};
  if (kind == kWithTies)
    terms.push_back(MakeComparison(kGreater, wanted, MakeLiteral(Value::Int64(0))));
  if (kind == kPercent) {
    ASSIGN_OR_RETURN(wanted, PercentOfRows(&plan, wanted));
  }
  ASSIGN_OR_RETURN(ExprPtr taken, MakeCall("-", {MakeColumn(calls.back().field), skipped}, {}));
  ASSIGN_OR_RETURN(taken, MakeCast(taken, wanted->type(), {}));
  terms.push_back(MakeComparison(kLessEqual, taken, wanted));
  if (!is_constant) plan = MakeJoin(plan::Join::Kind::kInner, plan, bounds);
  plan = KeepColumns(SortBy(MakeFilter(plan, terms), place), input.plan->schema().fields());
  return Relation{plan, input.names, input.written};
}

}  // namespace bowstring
