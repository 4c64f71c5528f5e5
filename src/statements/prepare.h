// PREPARE, EXECUTE and DEALLOCATE. A prepared statement keeps only its syntax tree, and binding
// EXECUTE gives the bound form of that statement.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Prepare& prepare, const StatementContext& context);
Result<BoundStatement> Bind(const ast::ExecutePrepared& execute, const StatementContext& context);

Status Execute(const ast::Prepare& prepare, Attempt* attempt);
Status DryRun(const ast::Prepare& prepare, const Session& clone);

}  // namespace bowstring
