#include "statements/statements.h"

#include <map>
#include <unordered_set>

#include "runtime/cancellation.h"
#include "sql/parse.h"
#include "statements/retry.h"
#include "statements/statement_fixes.h"
#include "vector/from_arrow.h"

namespace bowstring {

ScalarsByName ByName(const Parameters& parameters) {
  ScalarsByName all;
  for (size_t i = 0; i < parameters.positional.size(); ++i)
    all.emplace(std::to_string(i + 1), parameters.positional[i]);
  for (const auto& [name, value] : parameters.named) all.emplace(FoldCase(name), value);
  return all;
}

Result<ast::Statement> ParseInSession(const Session& session, const std::string& source,
                                      std::vector<Token> tokens) {
  const Span span{tokens.front().span.begin, tokens[tokens.size() - 2].span.end};
  Result<ast::Statement> statement = ParseStatement(std::move(tokens));
  if (statement.ok()) return statement;
  const auto task = session.StartTask();
  const Environment environment = session.MakeEnvironment();
  CatalogResolver resolver = session.MakeResolver(environment.context, *task);
  return StatementFixes({session, environment, &resolver}, source, span)
      .Verified(statement.status());
}

Status CheckTextSize(std::string_view text) {
  if (text.size() <= UINT32_MAX) return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "the SQL is longer than 4 GiB").ToStatus();
}

Status CheckAllUsed(const Parameters& parameters, const std::vector<std::string>& used) {
  const std::unordered_set<std::string_view> names(used.begin(), used.end());
  const ScalarsByName values = ByName(parameters);
  if (values.size() < parameters.positional.size() + parameters.named.size())
    return Error(ErrorCode::kInvalidArgument,
                 "two values are given for one parameter; their names match in any case")
        .ToStatus();
  for (const auto& [name, value] : values) {
    if (names.contains(name)) continue;
    return Error(ErrorCode::kInvalidArgument, "a value is given for $", name,
                 ", which the SQL does not use")
        .ToStatus();
  }
  return Status::OK();
}

Result<StatementResult> RunStatement(const Session& session, const ast::Statement& statement,
                                     const std::shared_ptr<const std::string>& source,
                                     const Parameters& parameters) {
  Environment environment = session.MakeEnvironment(source, statement.span);
  for (const auto& [name, scalar] : ByName(parameters)) {
    ASSIGN_OR_RETURN(environment.parameters[name], scalar ? ValueFromArrow(*scalar) : Value());
  }
  StatementResult result;
  const Status status = Attempt::Run(session, [&](Attempt* attempt) {
    ASSIGN_OR_RETURN(CatalogResolver* const resolver, attempt->MakeResolver(environment.context));
    const StatementContext context{session, environment, resolver};
    const Result<BoundStatement> bound = BindStatement(statement, context);
    Status outcome = bound.ok() ? ExecuteStatement(*bound, attempt).Value(&result) : bound.status();
    // A frame's statement has no text to fix, and one that has had its effect must not fail now.
    if (source == nullptr || (outcome.ok() && !result.rows)) return outcome;
    StatementFixes fixes(context, *source, statement.span);
    if (outcome.ok()) fixes.VerifyForOutput(&result.rows->relation);
    return fixes.Verified(outcome);
  });
  if (!status.ok()) return WithSpan(status, statement.span);
  return result;
}

}  // namespace bowstring
