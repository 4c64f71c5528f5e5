#include "plan/expr_util.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "plan/collation.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"
#include "vector/take.h"

namespace bowstring {
namespace {

template <typename Connective>
ExprPtr Connect(const std::vector<ExprPtr>& terms) {
  std::vector<ExprPtr> flat;
  for (const ExprPtr& term : terms) {
    Extend(&flat, term->Is<Connective>() ? std::span(term->args()) : std::span(&term, 1));
  }
  if (flat.empty()) return MakeLiteral(Value::Boolean(std::is_same_v<Connective, expr::And>));
  return flat.size() == 1 ? flat[0]
                          : BoundExpr::Make(Connective{}, std::move(flat), LogicalType::Boolean());
}

std::vector<Vector> LiteralVectors(const std::vector<ExprPtr>& literals) {
  return Map(literals, [](const ExprPtr& literal) { return LiteralOf(literal)->vector(); });
}

// A call on literals that fails is left to fail when it runs, which in a dead branch is never.
ExprPtr Fold(ExprPtr call, const BoundFunction& function) {
  if (function.is_volatile || !std::ranges::all_of(call->args(), LiteralOf)) return call;
  CheckCancelled();
  const auto result = function.scalar->Evaluate(LiteralVectors(call->args()), 1);
  return result.ok() ? MakeLiteral(Value::FromRow(call->type(), *result, 0), call->span()) : call;
}

template <typename Test>
bool AnyColumn(const ExprPtr& e, const Test& test) {
  CheckStackDepth();
  if (const auto* column = e->As<expr::Column>()) return test(column->id);
  const auto* subquery = e->As<expr::Subquery>();
  if (subquery != nullptr && std::ranges::any_of(OuterColumns(subquery->plan), test)) return true;
  return std::ranges::any_of(e->args(), [&](const ExprPtr& arg) { return AnyColumn(arg, test); });
}

}  // namespace

ExprPtr MakeColumn(const SQLField& field, Span span) {
  return BoundExpr::Make(expr::Column{field.id()}, {}, field.logical_type(), span);
}

ExprPtr MakeLiteral(Value value, Span span) {
  LogicalType type = value.type();
  return BoundExpr::Make(expr::Literal{std::move(value)}, {}, std::move(type), span);
}

ExprPtr MakeComparison(CompareOp op, ExprPtr left, ExprPtr right, Span span) {
  return BoundExpr::Make(expr::Comparison{op}, {std::move(left), std::move(right)},
                         LogicalType::Boolean(), span);
}

ExprPtr MakeNot(ExprPtr operand) {
  return BoundExpr::Make(expr::Not{}, {std::move(operand)}, LogicalType::Boolean());
}
ExprPtr MakeIsNull(ExprPtr operand) {
  return BoundExpr::Make(expr::IsNull{}, {std::move(operand)}, LogicalType::Boolean());
}
ExprPtr MakeAnd(const std::vector<ExprPtr>& terms) { return Connect<expr::And>(terms); }
ExprPtr MakeOr(const std::vector<ExprPtr>& terms) { return Connect<expr::Or>(terms); }

ExprPtr MakeFieldAccess(ExprPtr structure, int index, Span span) {
  LogicalType type = structure->type().field(index).type;
  if (const Value* value = LiteralOf(structure))
    return MakeLiteral(Value::FromRow(std::move(type), FieldOf(value->vector(), index), 0), span);
  return BoundExpr::Make(expr::GetField{index}, {std::move(structure)}, std::move(type), span);
}

ExprPtr MakeStructOf(const std::vector<std::string>& names, std::vector<ExprPtr> fields) {
  std::vector<LogicalType::Field> members;
  for (size_t i = 0; i < fields.size(); ++i) members.push_back({names[i], fields[i]->type()});
  LogicalType type = LogicalType::Struct(members);
  if (!std::ranges::all_of(fields, LiteralOf))
    return BoundExpr::Make(expr::MakeStruct{}, std::move(fields), std::move(type));
  return MakeLiteral(Value::FromRow(std::move(type), Vector::Struct(LiteralVectors(fields), 1), 0));
}

ExprPtr MakeCoalesce(std::vector<ExprPtr> args) {
  LogicalType type = args[0]->type();
  return args.size() == 1 ? args[0]
                          : BoundExpr::Make(expr::Coalesce{}, std::move(args), std::move(type));
}

Result<ExprPtr> MakeCast(ExprPtr operand, const LogicalType& type, const BindContext& context,
                         CastMode mode) {
  if (operand->type() == type) return operand;
  const Span span = operand->span();
  ASSIGN_OR_RETURN(const FunctionPtr cast,
                   WithSpan(BindCast(operand->type(), type, mode, context), span));
  return Fold(BoundExpr::Make(expr::Cast{cast, mode}, {std::move(operand)}, type, span), *cast);
}

ExprPtr MakeCall(FunctionPtr function, std::vector<ExprPtr> arguments, Span span) {
  const BoundFunction& bound = *function;
  return Fold(BoundExpr::Make(expr::Call{std::move(function)}, std::move(arguments),
                              bound.result_type, span),
              bound);
}

Result<ExprPtr> MakeCall(std::string_view name, std::vector<ExprPtr> arguments,
                         const BindContext& context, Span span) {
  const auto make =
      std::ranges::any_of(arguments, HasCollatedType) ? MakeCollatedCall : MakePlainCall;
  return make(name, std::move(arguments), context, span);
}

Result<ExprPtr> MakePlainCall(std::string_view name, std::vector<ExprPtr> arguments,
                              const BindContext& context, Span span) {
  ASSIGN_OR_RETURN(const FunctionPtr function,
                   WithSpan(BindFunction(name, Map(arguments, ArgumentOf), context), span));
  for (size_t i = 0; i < arguments.size(); ++i) {
    ASSIGN_OR_RETURN(arguments[i], MakeCast(arguments[i], function->argument_types[i], context));
  }
  if (function->scalar) return MakeCall(function, std::move(arguments), span);
  return BoundExpr::Make(expr::Aggregate{function}, std::move(arguments), function->result_type,
                         span);
}

const Value* LiteralOf(const ExprPtr& expression) {
  const auto* literal = expression->As<expr::Literal>();
  return literal != nullptr ? &literal->value : nullptr;
}

Argument ArgumentOf(const ExprPtr& expression) {
  const Value* value = LiteralOf(expression);
  return {expression->type(), value != nullptr ? std::optional(*value) : std::nullopt};
}

std::vector<ExprPtr> Conjuncts(const ExprPtr& predicate) {
  if (predicate == nullptr) return {};
  if (const Value* value = LiteralOf(predicate); value != nullptr && value->AsInteger() == 1)
    return {};
  if (!predicate->Is<expr::And>()) return {predicate};
  CheckStackDepth();
  std::vector<ExprPtr> terms;
  for (const ExprPtr& arg : predicate->args()) Extend(&terms, Conjuncts(arg));
  return terms;
}

void VisitExpr(const ExprPtr& root, const std::function<bool(const ExprPtr&)>& visit) {
  CheckStackDepth();
  if (!visit(root)) return;
  for (const ExprPtr& arg : root->args()) VisitExpr(arg, visit);
}

ExprPtr RewriteExpr(const ExprPtr& root, const std::function<ExprPtr(const ExprPtr&)>& rewrite) {
  CheckStackDepth();
  if (root->args().empty()) return rewrite(root);
  const std::vector<ExprPtr> args =
      Map(root->args(), [&](const ExprPtr& arg) { return RewriteExpr(arg, rewrite); });
  return rewrite(args == root->args() ? root : root->WithArgs(args));
}

void CollectColumns(const ExprPtr& root, ColumnSet* columns) {
  AnyColumn(root, [&](ColumnId id) {
    columns->insert(id);
    return false;
  });
}

ColumnSet ColumnsOf(const ExprPtr& root) {
  ColumnSet columns;
  CollectColumns(root, &columns);
  return columns;
}

bool UsesAny(const ExprPtr& root, const ColumnSet& columns) {
  return !columns.empty() && AnyColumn(root, [&](ColumnId id) { return columns.contains(id); });
}

bool UsesAny(const ExprPtr& root, const SQLSchema& schema) {
  return AnyColumn(root, [&](ColumnId id) { return schema.IndexOf(id) >= 0; });
}

bool UsesOnly(const ExprPtr& root, const SQLSchema& schema) {
  return !AnyColumn(root, [&](ColumnId id) { return schema.IndexOf(id) < 0; });
}

ExprPtr SubstituteColumns(const ExprPtr& root, const ColumnSubstitutes& substitutes) {
  return RewriteExpr(root, [&](const ExprPtr& e) {
    if (const auto* subquery = e->As<expr::Subquery>()) {
      expr::Subquery changed = *subquery;
      changed.plan = SubstituteColumns(subquery->plan, substitutes);
      return changed.plan == subquery->plan
                 ? e
                 : BoundExpr::Make(changed, e->args(), e->type(), e->span());
    }
    const auto* column = e->As<expr::Column>();
    const auto found = column != nullptr ? substitutes.find(column->id) : substitutes.end();
    return found != substitutes.end() ? found->second : e;
  });
}

}  // namespace bowstring
