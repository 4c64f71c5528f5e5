// The statements that give rows and change nothing: queries, DESCRIBE, SHOW and EXPLAIN.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::QueryStatement& statement, const StatementContext& context);
Result<BoundStatement> Bind(const ast::ShowTables& show, const StatementContext& context);
Result<BoundStatement> Bind(const ast::ShowSetting& show, const StatementContext& context);
Result<BoundStatement> Bind(const ast::Explain& explain, const StatementContext& context);

Result<BoundQuery> Execute(const BoundSelect& select, Attempt* attempt);
Result<BoundQuery> Execute(const BoundExplain& explain, Attempt* attempt);

Status DryRun(const BoundSelect& select, const Session& clone);
Status DryRun(const BoundExplain& explain, const Session& clone);

}  // namespace bowstring
