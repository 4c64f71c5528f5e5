// The statements that change the catalog: CREATE and DROP.
#pragma once

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::CreateTable& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CreateExternalTable& create,
                            const StatementContext& context);
Result<BoundStatement> Bind(const ast::CreateView& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CreateSchema& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CreateCatalog& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::Drop& drop, const StatementContext& context);

Status Execute(const BoundCreateTable& create, Attempt* attempt);
Status Execute(const BoundCreateEntry& create, Attempt* attempt);
Status Execute(const ast::CreateSchema& create, Attempt* attempt);
Status Execute(const ast::CreateCatalog& create, Attempt* attempt);
Status Execute(const ast::Drop& drop, Attempt* attempt);

Status DryRun(const BoundCreateTable& create, const Session& clone);
Status DryRun(const BoundCreateEntry& create, const Session& clone);
Status DryRun(const ast::CreateSchema& create, const Session& clone);
Status DryRun(const ast::CreateCatalog& create, const Session& clone);
Status DryRun(const ast::Drop& drop, const Session& clone);

}  // namespace bowstring
