// The statements that change a table's rows: INSERT, COPY FROM, UPDATE, DELETE, TRUNCATE and MERGE.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Insert& insert, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CopyFrom& copy, const StatementContext& context);
Result<BoundStatement> Bind(const ast::UpdateOrDelete& statement, const StatementContext& context);
Result<BoundStatement> Bind(const ast::Merge& merge, const StatementContext& context);

// Gives the rows of RETURNING, if there is one.
Result<StatementResult> Execute(const BoundChange& statement, Attempt* attempt);
Status DryRun(const BoundChange& statement, const Session& clone);

}  // namespace bowstring
