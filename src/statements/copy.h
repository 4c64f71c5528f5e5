// COPY TO.
#pragma once

#include <vector>

#include "statements/bound_statement.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::CopyTo& copy, const StatementContext& context);

Status Execute(const BoundCopyTo& copy, Attempt* attempt);
Status DryRun(const BoundCopyTo& copy, const Session& clone);

// The options of COPY or CREATE EXTERNAL TABLE, evaluated.
Result<FileOptions> BindFileOptions(const std::vector<ast::Option>& given,
                                    const StatementContext& context);

// False for text without a header.
bool WritesNames(const BoundCopyTo& copy);
// With a slash at the end if it is a folder of partitions.
std::string WrittenPath(const BoundCopyTo& copy);

}  // namespace bowstring
