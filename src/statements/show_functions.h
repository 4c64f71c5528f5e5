// SHOW FUNCTIONS.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::ShowFunctions& show, const StatementContext& context);

}  // namespace bowstring
