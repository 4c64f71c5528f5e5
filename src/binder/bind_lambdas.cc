// Binding list_transform, list_filter and list_reduce. While a body is bound, its parameters are
// columns of a scope of their own, which comes before the FROM's.
#include <algorithm>
#include <unordered_set>

#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "functions/coercion.h"
#include "plan/lambda.h"

namespace bowstring {
namespace {

using LambdaKind = expr::Lambda::Kind;

Status Misplaced(std::string_view what, Span span) {
  return Error(ErrorCode::kInvalidQuery, what, " cannot use the parameter of a lambda around it")
      .At(span)
      .Hint("unnest the list in FROM instead")
      .ToStatus();
}

Result<std::vector<SQLField>> ParameterFields(const syntax::Node& lambda,
                                              const std::vector<LogicalType>& types) {
  const Name& names = lambda.As<syntax::Lambda>()->parameters;
  if (names.size() > types.size() || names.size() + 1 < types.size()) {
    return Error(ErrorCode::kInvalidQuery, "this lambda takes ", types.size() - 1,
                 types.size() > 2 ? " parameters" : " parameter",
                 ", and optionally one for the position")
        .At(SpanOf(names))
        .ToStatus();
  }
  std::unordered_set<std::string> seen;
  std::vector<SQLField> fields;
  for (const Identifier& name : names) {
    if (!seen.insert(FoldCase(name.text)).second) {
      return Error(ErrorCode::kDuplicateAlias, "the lambda has two parameters named ",
                   Quoted(name.text))
          .At(name.span)
          .ToStatus();
    }
    fields.emplace_back(arrow::field(name.text, types[fields.size()].ToArrow()));
  }
  return fields;
}

// Whether a cast from one to the other could round.
bool LosesPlaces(const LogicalType& from, const LogicalType& to) {
  if (IsInteger(to) || IsDecimal(to))
    return IsFloating(from) || (IsDecimal(from) && from.scale() > to.scale());
  for (int i = 0; i < std::min(from.num_fields(), to.num_fields()); ++i) {
    const LogicalType::Field& own = from.field(i);
    const auto fields = to.fields();
    const auto named = std::ranges::find_if(
        fields, [&](const auto& field) { return EqualsIgnoreCase(field.name, own.name); });
    const bool by_name = !own.name.empty() && named != fields.end();
    if (LosesPlaces(own.type, by_name ? named->type : fields[i].type)) return true;
  }
  return false;
}

// A body of list_reduce may be bound twice, which doubles the time at each level of nesting. The
// levels are counted for the thread, as they may reach through macros and views.
constexpr int kMostLevelsBoundTwice = 6;
thread_local int open_reductions = 0;

}  // namespace

Result<ExprPtr> Binder::BindListArgument(const syntax::Node& call) {
  const std::string name = FoldCase(call.As<syntax::Call>()->name.text);
  if (call.args[1]->As<syntax::Lambda>() == nullptr) {
    return Error(ErrorCode::kTypeMismatch, "the second argument of ", name,
                 " is a lambda, such as x -> x + 1")
        .At(call.args[1]->span)
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const Args args, BindArguments({call.args[0]}));
  const LogicalType& type = args[0]->type();
  if (IsNull(type) || type.id() == TypeId::kList)
    return MakeCast(args[0], LogicalType::List(IsNull(type) ? type : type.element()), context());
  return Error(ErrorCode::kTypeMismatch, name, " takes a list, not ", type.name())
      .At(call.args[0]->span)
      .ToStatus();
}

Result<OpenLambda> Binder::BindBody(const syntax::Node& lambda,
                                    const std::vector<LogicalType>& types) {
  OpenLambda open;
  ASSIGN_OR_RETURN(open.parameters, ParameterFields(lambda, types));
  const SQLSchema parameters(open.parameters);
  // A call that a plan node computes is out of the lambda's reach.
  std::vector<std::pair<const PendingCalls*, size_t>> pending;
  for (const Binder* scope = this; scope != nullptr; scope = scope->Enclosing()) {
    for (const PendingCalls* calls : {&scope->aggregates_, &scope->windows_})
      pending.emplace_back(calls, calls->columns.size());
  }
  lambdas_.push_back(parameters);
  const OnExit leave([this, clause = clause_] {
    lambdas_.pop_back();
    clause_ = clause;
  });
  if (std::exchange(clause_.unnest, false)) clause_.name = "a lambda";
  ASSIGN_OR_RETURN(open.body, Bind(lambda.args[0]));
  for (const auto& [calls, known] : pending) {
    for (const Computed& call : std::span(calls->columns).subspan(known)) {
      if (UsesAny(call.expr, parameters))
        return Misplaced("an aggregate or window function", call.expr->span());
    }
  }
  Status status;
  VisitExpr(open.body, [&](const ExprPtr& e) {
    if (e->Is<expr::Subquery>() && UsesAny(e, parameters))
      status &= Misplaced("a subquery", e->span());
    return e->has_subquery();
  });
  RETURN_IF_ERROR(status);
  return open;
}

Result<ExprPtr> Binder::BindTransform(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const ExprPtr list, BindListArgument(call));
  ASSIGN_OR_RETURN(
      const OpenLambda open,
      BindBody(*call.args[1], ParameterTypes(LambdaKind::kTransform, list->type(), {})));
  return Close(LambdaKind::kTransform, {list}, open, LogicalType::List(open.body->type()),
               call.span);
}

Result<ExprPtr> Binder::BindListFilter(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const ExprPtr list, BindListArgument(call));
  ASSIGN_OR_RETURN(OpenLambda open,
                   BindBody(*call.args[1], ParameterTypes(LambdaKind::kFilter, list->type(), {})));
  ASSIGN_OR_RETURN(open.body, AsCondition(open.body, call.args[1]->args[0]->span));
  return Close(LambdaKind::kFilter, {list}, open, list->type(), call.span);
}

// The value so far has one type throughout: that of the elements and the initial value together,
// or DOUBLE if the body would otherwise be rounded at each step.
Result<ExprPtr> Binder::BindReduce(const syntax::Node& call) {
  Args inputs;
  ASSIGN_OR_RETURN(inputs.emplace_back(), BindListArgument(call));
  LogicalType type = inputs[0]->type().element();
  if (call.args.size() > 2) {
    ASSIGN_OR_RETURN(inputs.emplace_back(), Bind(call.args[2]));
    // A string is no number here, as it may start a text that the elements are joined to.
    const Result<LogicalType> common =
        CommonType(std::array{Argument{type}, Argument{inputs[1]->type()}});
    type = common.ValueOr(inputs[1]->type());
  }
  ++open_reductions;
  const OnExit leave([] { --open_reductions; });
  const auto bind = [&] {
    const LogicalType list = inputs.size() > 1 ? inputs[0]->type() : LogicalType::List(type);
    return BindBody(*call.args[1], ParameterTypes(LambdaKind::kReduce, list, type));
  };
  ASSIGN_OR_RETURN(OpenLambda open, bind());
  const LogicalType given = open.body->type();
  const Result<LogicalType> wider = CommonType(std::array{Argument{type}, Argument{given}});
  const bool is_exact = IsInteger(type) || IsDecimal(type);
  const bool widens = is_exact ? LosesPlaces(given, type) : wider.ok() && *wider != type;
  if (widens && open_reductions <= kMostLevelsBoundTwice) {
    type = is_exact ? LogicalType::Double() : *wider;
    ASSIGN_OR_RETURN(open, bind());
  }
  if (LosesPlaces(open.body->type(), type) || !IsAssignable(ArgumentOf(open.body), type)) {
    return Error(ErrorCode::kTypeMismatch, "the lambda gives ", open.body->type().name(),
                 ", but the value so far is ", type.name())
        .At(call.args[1]->span)
        .Hint("give list_reduce an initial value of the type that you want")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(open.body, MakeCast(open.body, type, context()));
  ASSIGN_OR_RETURN(
      inputs.back(),
      MakeCast(inputs.back(), inputs.size() > 1 ? type : LogicalType::List(type), context()));
  return Close(LambdaKind::kReduce, std::move(inputs), open, type, call.span);
}

}  // namespace bowstring
