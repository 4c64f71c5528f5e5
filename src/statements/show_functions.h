// SHOW FUNCTIONS.
#pragma once

#include "catalog/system_tables.h"
#include "statements/bound_statement.h"

namespace bowstring {

// For each name: itself, its kind, what it is an alias of, its signature and its description.
TextRows FunctionRows(const BindContext& statement, const TableFunctions& table_functions);

Result<BoundStatement> Bind(const ast::ShowFunctions& show, const StatementContext& context);

}  // namespace bowstring
