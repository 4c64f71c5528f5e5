// The statements that change a table's rows: INSERT and COPY FROM.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Insert& insert, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CopyFrom& copy, const StatementContext& context);

Status Execute(const BoundInsert& insert, Attempt* attempt);
Status DryRun(const BoundInsert& insert, const Session& clone);

}  // namespace bowstring
