// Binding subqueries in expressions. Plans know three kinds: a value, EXISTS and ANY. A list, a row
// and an ordering of rows are each a value that the subquery computes.
#include <bit>

#include <arrow/type.h>

#include "binder/binder.h"
#include "binder/comparisons.h"
#include "binder/keep_order.h"
#include "binder/plan_parts.h"
#include "common/collections.h"

namespace bowstring {
namespace {

PlanPtr ProjectValue(PlanPtr input, ExprPtr value) {
  return PlanNode::Make(plan::Project{{Compute(std::move(value))}}, {std::move(input)});
}

// One row, with the values of the plan's one column as a list, in the order of its ORDER BY.
Result<PlanPtr> CollectIntoList(const PlanPtr& rows) {
  const auto [plan, keys] = WithSortKeys(rows);
  ASSIGN_OR_RETURN(const Computed list,
                   MakeOrderedList(MakeColumn(rows->schema().field(0)), keys).Map(Compute));
  ASSIGN_OR_RETURN(ExprPtr empty, MakeCall("list_value", {}, {}));
  ASSIGN_OR_RETURN(empty, MakeCast(empty, list.expr->type(), {}));
  return ProjectValue(PlanNode::Make(plan::Aggregate{{}, {list}}, {plan}),
                      MakeCoalesce({MakeColumn(list.field), empty}));
}

// One row, with the three-valued OR of `test` over the plan's rows.
Result<PlanPtr> AnyRowPasses(const PlanPtr& rows, const ExprPtr& test) {
  const PlanPtr tests = ProjectValue(rows, test);
  const ExprPtr outcome = MakeColumn(tests->schema().field(0));
  ASSIGN_OR_RETURN(const ExprPtr any_true, MakeCall("bool_or", {outcome}, {}));
  ASSIGN_OR_RETURN(const ExprPtr any_unknown, MakeCall("bool_or", {MakeIsNull(outcome)}, {}));
  const std::vector<Computed> found = {Compute(any_true), Compute(any_unknown)};
  const auto truth = [](bool value) { return MakeLiteral(Value::Boolean(value)); };
  const ExprPtr unknown = MakeLiteral(Value::Null(LogicalType::Boolean()));
  return ProjectValue(PlanNode::Make(plan::Aggregate{{}, found}, {tests}),
                      BoundExpr::Make(expr::Case{},
                                      {MakeColumn(found[0].field), truth(true),
                                       MakeColumn(found[1].field), unknown, truth(false)},
                                      LogicalType::Boolean()));
}

}  // namespace

Result<PlanPtr> Binder::PlanSubquery(const syntax::Query& query) {
  ASSIGN_OR_RETURN(const Relation relation,
                   query.frame ? query.frame().Map([&](const Relation& r) { return Enclose(r); })
                               : environment_.plan_subquery(query, this));
  return relation.VisiblePlan();
}

// A key that repeats a subquery of the select list means that one.
PlanPtr Binder::SharedSubquery(const syntax::Node& node, PlanPtr plan) {
  const syntax::Query& query = *node.As<syntax::Subquery>()->query;
  const std::string text = query.frame ? Concat(std::bit_cast<uintptr_t>(&query)) : query.text;
  const auto [earlier, is_new] =
      subqueries_.try_emplace(Concat(node.As<syntax::Subquery>()->is_list, text), plan);
  const auto type_of = [](const SQLField& field) { return field.logical_type().name(); };
  const bool is_same =
      !is_new && clause_.keys && OuterColumns(earlier->second) == OuterColumns(plan) &&
      Map(earlier->second->schema().fields(), type_of) == Map(plan->schema().fields(), type_of);
  return is_same ? earlier->second : plan;
}

Result<Binder::Args> Binder::BindRowSubquery(const syntax::Node& node, size_t width) {
  ASSIGN_OR_RETURN(const PlanPtr plan, PlanSubquery(*node.As<syntax::Subquery>()->query));
  Args columns = Map(plan->schema().fields(), [](const SQLField& f) { return MakeColumn(f); });
  // One column may be the whole row.
  const bool is_packed = columns.size() == 1 && columns[0]->type().id() == TypeId::kStruct;
  const ExprPtr row =
      is_packed ? columns[0] : MakeStructOf(std::vector<std::string>(columns.size()), columns);
  RETURN_IF_ERROR(CheckWidth(width, row->type().num_fields()));
  const ExprPtr value = BoundExpr::Make(
      expr::Subquery{SubqueryKind::kScalar, ProjectValue(plan, row)}, {}, row->type(), node.span);
  Args fields;
  for (size_t i = 0; i < width; ++i) fields.push_back(MakeFieldAccess(value, static_cast<int>(i)));
  return fields;
}

Result<ExprPtr> Binder::BindAny(const syntax::Node& node) {
  const syntax::Subquery& subquery = *node.As<syntax::Subquery>();
  const bool is_row = node.args[0]->Is(syntax::Operator::kRow);
  ASSIGN_OR_RETURN(Args operands, BindAll(is_row ? node.args[0]->args : node.args));
  ASSIGN_OR_RETURN(PlanPtr plan, PlanSubquery(*subquery.query));
  Args columns = Map(plan->schema().fields(), [](const SQLField& f) { return MakeColumn(f); });
  // A struct on one side stands for the row of its fields.
  for (const auto& [one, other] :
       {std::pair(&operands, &columns), std::pair(&columns, &operands)}) {
    const ExprPtr whole = one->front();
    if (one->size() > 1 || other->size() == 1 || whole->type().id() != TypeId::kStruct) continue;
    one->clear();
    for (int i = 0; i < whole->type().num_fields(); ++i) one->push_back(MakeFieldAccess(whole, i));
  }
  RETURN_IF_ERROR(CheckWidth(operands.size(), columns.size()));
  std::vector<Args> pairs;
  for (size_t i = 0; i < columns.size(); ++i) {
    ASSIGN_OR_RETURN(pairs.emplace_back(),
                     ComparedSides(subquery.op, {operands[i], columns[i]}, context()));
  }
  if (pairs.size() > 1 && subquery.op != CompareOp::kEqual) {
    if (MakeAnd(Map(operands, MakeIsNull))->is_volatile()) {
      return Error(ErrorCode::kNotSupported,
                   "a row with a volatile value is compared with a subquery only by IN and NOT IN")
          .ToStatus();
    }
    ASSIGN_OR_RETURN(plan, AnyRowPasses(plan, CompareFields(subquery.op, pairs)));
    return BoundExpr::Make(expr::Subquery{SubqueryKind::kScalar, plan}, {}, LogicalType::Boolean(),
                           node.span);
  }
  plan::Project compared;
  for (size_t i = 0; i < pairs.size(); ++i) {
    operands[i] = pairs[i][0];
    compared.columns.push_back(pairs[i][1]->Is<expr::Column>()
                                   ? PassThrough(plan->schema().fields()[i])
                                   : Compute(pairs[i][1]));
  }
  plan = SharedSubquery(node, PlanNode::Make(std::move(compared), {plan}));
  return BoundExpr::Make(expr::Subquery{SubqueryKind::kAny, plan, subquery.op}, std::move(operands),
                         LogicalType::Boolean(), node.span);
}

Result<ExprPtr> Binder::BindSubquery(const syntax::Subquery& subquery, const syntax::Node& node) {
  if (subquery.kind == SubqueryKind::kAny) return BindAny(node);
  ASSIGN_OR_RETURN(PlanPtr plan, PlanSubquery(*subquery.query));
  LogicalType type = LogicalType::Boolean();
  if (subquery.kind == SubqueryKind::kScalar) {
    RETURN_IF_ERROR(CheckWidth(1, plan->schema().num_fields()));
    if (subquery.is_list) {
      ASSIGN_OR_RETURN(plan, CollectIntoList(plan));
    }
    type = plan->schema().field(0).logical_type();
  }
  return BoundExpr::Make(expr::Subquery{subquery.kind, SharedSubquery(node, plan)}, {}, type,
                         node.span);
}

}  // namespace bowstring
