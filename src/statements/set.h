// SET and RESET.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Set& set, const StatementContext& context);

Status Execute(const BoundSet& set, Attempt* attempt);
Status DryRun(const BoundSet& set, const Session& clone);

}  // namespace bowstring
