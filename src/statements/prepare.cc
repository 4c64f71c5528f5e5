#include "statements/prepare.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sql/planner.h"
#include "statements/definitions.h"
#include "statements/retry.h"

namespace bowstring {
namespace {

Status CheckValuesFit(const ast::ExecutePrepared& execute, const ast::Statement& statement) {
  std::set<std::string> wanted, given;
  for (const Identifier& use : statement.parameters) wanted.insert(use.text);
  for (const auto& [name, value] : execute.arguments) {
    if (wanted.contains(name) && given.insert(name).second) continue;
    return Error(ErrorCode::kInvalidArgument, "a value is given for $", name,
                 wanted.contains(name) ? " twice" : ", which the statement does not use")
        .At(value->span)
        .ToStatus();
  }
  for (const std::string& name : wanted) {
    if (!given.contains(name))
      return Error(ErrorCode::kInvalidArgument, "no value was given for $", name).ToStatus();
  }
  return Status::OK();
}

}  // namespace

Result<BoundStatement> Bind(const ast::Prepare& prepare, const StatementContext& context) {
  if (prepare.written == nullptr) return BoundStatement(prepare);
  Environment without_values = context.environment;
  without_values.parameters.clear();
  RETURN_IF_ERROR(CheckWithStandIns(std::move(without_values), [&](const Environment& environment) {
    const auto bound =
        BindStatement(*prepare.written, {context.session, environment, context.resolver});
    if (!bound.ok()) environment.trace->Report(bound.status());
    return Status::OK();
  }));
  return BoundStatement(prepare);
}

Result<BoundStatement> Bind(const ast::ExecutePrepared& execute, const StatementContext& context) {
  const auto statement = context.session.FindPrepared(execute.name.text);
  if (statement == nullptr) {
    return Error(ErrorCode::kInvalidQuery, "no prepared statement is named ",
                 Quoted(execute.name.text))
        .At(execute.name.span)
        .ToStatus();
  }
  RETURN_IF_ERROR(CheckValuesFit(execute, *statement));
  const SqlPlanner planner(context.resolver, context.environment);
  Binder scope = Builder(planner.environment()).Scope({}, {"EXECUTE"});
  Environment environment{.context = context.environment.context,
                          .trace = context.environment.trace};
  for (const auto& [name, value] : execute.arguments) {
    ASSIGN_OR_RETURN(environment.parameters[name], scope.BindConstant(value));
  }
  return BindStatement(*statement, {context.session, environment, context.resolver});
}

Status Execute(const ast::Prepare& prepare, Attempt* attempt) {
  return DryRun(prepare, attempt->session());
}

Status DryRun(const ast::Prepare& prepare, const Session& clone) {
  clone.SetPrepared(prepare.name.text, prepare.kept);
  return Status::OK();
}

}  // namespace bowstring
