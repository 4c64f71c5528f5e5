// The public view of a bound expression.

#include "binder/relation.h"
#include "bowstring/logical_plan.h"
#include "common/collections.h"
#include "common/strings.h"
#include "plan/expr_util.h"
#include "plan/lambda.h"
#include "vector/to_arrow.h"

namespace bowstring {

PlanExpr::Kind PlanExpr::kind() const {
  if (expr_->Is<expr::Column>()) return Kind::kColumn;
  if (expr_->Is<expr::Literal>()) return Kind::kLiteral;
  if (expr_->Is<expr::Aggregate>()) return Kind::kAggregate;
  if (expr_->Is<expr::Window>()) return Kind::kWindow;
  return expr_->Is<expr::Subquery>() ? Kind::kSubquery : Kind::kCall;
}

ArrowType PlanExpr::type() const { return expr_->type().ToArrow(); }

std::vector<PlanExpr> PlanExpr::inputs() const {
  std::vector<ExprPtr> args = expr_->args();
  if (const auto* field = expr_->As<expr::GetField>())
    args.push_back(MakeLiteral(Value::String(args[0]->type().field(field->index).name)));
  return Map(args, [](const ExprPtr& arg) { return PlanExpr(arg); });
}

template <>
std::optional<PlanExpr::Column> PlanExpr::As() const {
  const auto* column = expr_->As<expr::Column>();
  return column != nullptr ? std::optional(Column{column->id}) : std::nullopt;
}

template <>
std::optional<PlanExpr::Literal> PlanExpr::As() const {
  const auto* literal = expr_->As<expr::Literal>();
  if (literal == nullptr) return std::nullopt;
  return Literal{ToScalar(literal->value, OutputType(type())).ValueOr(nullptr)};
}

template <>
std::optional<PlanExpr::Call> PlanExpr::As() const {
  const std::string name = std::visit<std::string>(
      Overloaded{
          [](const expr::Call& call) { return call.function->name; },
          [](const expr::Aggregate& call) { return call.function->name; },
          [](const expr::Window& window) { return window.call.function->name; },
          [](const expr::Cast& cast) { return cast.mode == CastMode::kTry ? "try_cast" : "cast"; },
          [](const expr::GetField&) { return "struct_extract"; },
          [](const expr::MakeStruct&) { return "struct_pack"; },
          [](const expr::Comparison& c) { return AsciiLower(OperatorText(c.op)); },
          [](const expr::And&) { return "and"; },
          [](const expr::Or&) { return "or"; },
          [](const expr::Not&) { return "not"; },
          [](const expr::IsNull&) { return "is null"; },
          [](const expr::Case&) { return "case"; },
          [](const expr::Coalesce&) { return "coalesce"; },
          [](const expr::InList&) { return "in"; },
          [](const expr::Try&) { return "try"; },
          [](const expr::Lambda& lambda) { return std::string(FunctionOf(lambda.kind)); },
          [](const expr::Parameter&) { return "lambda parameter"; },
          [](const auto&) { return ""; },
      },
      expr_->payload());
  return name.empty() ? std::nullopt : std::optional(Call{name});
}

template <>
std::optional<PlanExpr::Subquery> PlanExpr::As() const {
  const auto* subquery = expr_->As<expr::Subquery>();
  if (subquery == nullptr) return std::nullopt;
  return Subquery{LogicalPlan(Relation::Of(subquery->plan))};
}

}  // namespace bowstring
