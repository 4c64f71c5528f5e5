#include "statements/statement_fixes.h"

#include "binder/advice/name_index.h"
#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "sql/parse.h"
#include "sql/recovery.h"
#include "sql/split.h"

namespace bowstring {
namespace {

// As the tool or the run would parse it that has found the errors.
ParsedStatement ParseDraft(const std::string& sql, bool recovers) {
  if (const auto statements = recovers ? SplitStatements(sql) : std::vector<std::vector<Token>>();
      statements.size() == 1)
    return ParseWithRecovery(statements[0]);
  size_t position = 0;
  Result<ast::Statement> syntax = ParseStatement(LexStatement(sql, &position));
  if (!syntax.ok()) return {.errors = {Diagnostic::From(syntax.status())}};
  return {std::move(*syntax)};
}

// Fails as a dry run would. A clone takes time in proportion to the catalog, so the statements that
// projects are made of do without one.
Status TryEffects(const BoundStatement& statement, const Session& session) {
  const Catalog& catalog = session.catalog();
  const auto create = [&](const CreateTarget& target) {
    return catalog.IsFree(target.name, target.on_conflict, target.span).status();
  };
  const auto has_no_effect = [&] { return DryRunStatement(statement, session); };
  return std::visit(Overloaded{
                        [&](const BoundSelect&) { return has_no_effect(); },
                        [&](const BoundChange&) { return has_no_effect(); },
                        [&](const BoundNoOp&) { return Status::OK(); },
                        [&](const BoundCreateTable& table) { return create(table.target); },
                        [&](const BoundCreateStored& table) { return create(table.target); },
                        [&](const BoundCreateEntry& entry) { return create(entry.target); },
                        [&](const BoundDefine& define) {
                          return catalog.CheckDefinable(define.definition, define.on_conflict,
                                                        define.span);
                        },
                        [&](const auto&) { return DryRunStatement(statement, *session.Clone()); },
                    },
                    statement);
}

// The statement is bound with the tables that the context's resolver has opened already.
std::vector<Diagnostic> ErrorsOf(const StatementContext& context, const std::string& sql) {
  context.resolver->RepeatCalls();
  context.resolver->SkipQueries();
  NameIndex index;
  NameTrace trace;
  const Environment tracing{.context = context.environment.context,
                            .parameters = context.environment.parameters,
                            .source = std::make_shared<const std::string>(sql),
                            .trace = &trace};
  const Status status = Guarded([&] {
    const ParsedStatement parsed = ParseDraft(sql, context.environment.trace != nullptr);
    StartTrace(parsed, &trace);
    if (!parsed.syntax) return Status::OK();
    if (parsed.damage.has_unpaired_brackets) trace.index = &index;
    const Result<BoundStatement> bound =
        BindStatement(*parsed.syntax, {context.session, tracing, context.resolver});
    return DropFollowOns(parsed, *tracing.source,
                         bound.ok() ? TryEffects(*bound, context.session) : bound.status(), &trace);
  });
  if (!status.ok()) trace.Report(status);
  SortAndMerge(&trace.errors);
  for (Diagnostic& fault : trace.errors) {
    if (fault.source != nullptr && fault.source != tracing.source) fault.fixes.clear();
  }
  return trace.errors;
}

}  // namespace

StatementFixes::StatementFixes(const StatementContext& context, const std::string& source,
                               Span statement)
    : session_(context.session),
      source_(source),
      planner_(source, statement,
               context.environment.trace != nullptr ? FixPlanner::Goal::kOwnFault
                                                    : FixPlanner::Goal::kWholeStatement,
               [context](const std::string& sql) { return ErrorsOf(context, sql); }) {}

void StatementFixes::Verify(Diagnostic* error) {
  // A fault in a view is in another text, which cannot be bound in this statement's place.
  if (error->source == nullptr || error->source.get() == &source_) planner_.Plan(error);
}

Status StatementFixes::Verified(const Status& failure) {
  if (failure.ok()) return failure;
  Diagnostic error = Diagnostic::From(failure);
  if (error.fixes.empty() && error.code != ErrorCode::kDuplicateColumn &&
      error.code != ErrorCode::kDuplicateOutput)
    return failure;
  Verify(&error);
  return error.ToStatus();
}

void StatementFixes::VerifyForOutput(Relation* result) {
  const Status names = result->written ? session_.OutputOf(*result).status() : Status::OK();
  if (names.ok()) return;
  auto written = std::make_shared<SelectList>(*result->written);
  written->planned_failure = Verified(names);
  result->written = std::move(written);
}

}  // namespace bowstring
