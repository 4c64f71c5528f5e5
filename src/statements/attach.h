// ATTACH and DETACH, and the upkeep of an attached folder's tables: OPTIMIZE and VACUUM.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Attach& attach, const StatementContext& context);
Result<BoundStatement> Bind(const ast::Detach& detach, const StatementContext& context);
Result<BoundStatement> Bind(const ast::Upkeep& upkeep, const StatementContext& context);

Status Execute(const BoundAttach& attach, Attempt* attempt);
Status Execute(const ast::Detach& detach, Attempt* attempt);
Result<StatementResult> Execute(const BoundUpkeep& upkeep, Attempt* attempt);

Status DryRun(const BoundAttach& attach, const Session& clone);
Status DryRun(const ast::Detach& detach, const Session& clone);
Status DryRun(const BoundUpkeep& upkeep, const Session& clone);

}  // namespace bowstring
