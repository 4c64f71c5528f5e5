// What CREATE, ALTER and DROP do otherwise for a table of an attached folder than for one in
// memory.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

// Widens the types of `create`, and plans its rows to fit them.
Result<BoundStatement> BindStored(const BoundCreateTable& create, delta::DatabasePtr database,
                                  const Name& partition_columns, const Environment& environment);

// Fails if a rule would not mean the same once it has been stored and read again.
Status CheckRulesLast(const TableRules& rules, const arrow::FieldVector& columns,
                      const Environment& environment);

Status Execute(const BoundCreateStored& create, Attempt* attempt);
Status Execute(const BoundAlterStored& alter, Attempt* attempt);

Status DryRun(const BoundCreateStored& create, const Session& clone);
Status DryRun(const BoundAlterStored& alter, const Session& clone);

}  // namespace bowstring
