// CREATE and DROP of macros and types, and SET VARIABLE.
#pragma once

#include <functional>

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::CreateMacro& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::CreateType& create, const StatementContext& context);
Result<BoundStatement> Bind(const ast::DropDefinition& drop, const StatementContext& context);
Result<BoundStatement> Bind(const ast::SetVariable& set, const StatementContext& context);

Status Execute(const BoundDefine& define, Attempt* attempt);
Status Execute(const ast::DropDefinition& drop, Attempt* attempt);
Status Execute(const BoundSetVariable& set, Attempt* attempt);

Status DryRun(const BoundDefine& define, const Session& clone);
Status DryRun(const ast::DropDefinition& drop, const Session& clone);
Status DryRun(const BoundSetVariable& set, const Session& clone);

// Binds what has parameters whose values are not known yet. `bind` gets an environment with a
// trace, in which they stand in for any value. If the statement has no trace of its own, this fails
// with the first error.
Status CheckWithStandIns(Environment environment,
                         const std::function<Status(const Environment&)>& bind);

}  // namespace bowstring
