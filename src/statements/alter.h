// ALTER TABLE and ALTER VIEW.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Alter& alter, const StatementContext& context);

Status Execute(const BoundRename& rename, Attempt* attempt);
Status Execute(const BoundAlter& alter, Attempt* attempt);

Status DryRun(const BoundRename& rename, const Session& clone);
Status DryRun(const BoundAlter& alter, const Session& clone);

}  // namespace bowstring
