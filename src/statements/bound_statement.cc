#include "statements/bound_statement.h"

#include "statements/alter.h"
#include "statements/attach.h"
#include "statements/copy.h"
#include "statements/ddl.h"
#include "statements/definitions.h"
#include "statements/dml.h"
#include "statements/prepare.h"
#include "statements/retry.h"
#include "statements/select.h"
#include "statements/set.h"
#include "statements/show_functions.h"
#include "statements/stored_tables.h"

namespace bowstring {
namespace {

Status Execute(const BoundNoOp&, Attempt*) { return Status::OK(); }
Status DryRun(const BoundNoOp&, const Session&) { return Status::OK(); }

Result<StatementResult> ToResult(const Status& status) {
  RETURN_IF_ERROR(status);
  return StatementResult();
}

Result<StatementResult> ToResult(Result<BoundQuery> rows) {
  RETURN_IF_ERROR(rows);
  return StatementResult(std::move(*rows));
}
Result<StatementResult> ToResult(Result<StatementResult> result) { return result; }

// Whether a transaction, if there were such a thing, would cover the statement.
template <typename Statement>
constexpr bool kChangesDatabase = std::is_constructible_v<
    std::variant<const BoundDefine*, const ast::DropDefinition*, const BoundCreateTable*,
                 const BoundCreateEntry*, const ast::CreateSchema*, const ast::CreateCatalog*,
                 const ast::Drop*, const BoundChange*, const BoundRename*, const BoundAlter*,
                 const BoundCreateStored*, const BoundAlterStored*>,
    const Statement*>;

}  // namespace

Result<BoundStatement> BindStatement(const ast::Statement& statement,
                                     const StatementContext& context) {
  return std::visit([&](const auto& node) { return Bind(node, context); }, statement.node);
}

Result<StatementResult> ExecuteStatement(const BoundStatement& statement, Attempt* attempt) {
  const auto execute = [&]<typename Statement>(const Statement& node) {
    Result<StatementResult> result = ToResult(Execute(node, attempt));
    if (kChangesDatabase<Statement> && result.ok() && result->rows_affected != 0)
      attempt->session().CountChange();
    return result;
  };
  return std::visit(execute, statement);
}

Status DryRunStatement(const BoundStatement& statement, const Session& clone) {
  return std::visit([&](const auto& node) { return DryRun(node, clone); }, statement);
}

}  // namespace bowstring
