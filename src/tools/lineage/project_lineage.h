// The lineage of a whole project. `files` are in the order in which they run, and both functions
// fail with the first error in them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "bowstring/project_lineage.h"
#include "statements/session.h"
#include "tools/source_file.h"

namespace bowstring {

// Each column that the project makes and leaves, under its qualified name, with its ultimate
// sources. A list cannot say that it is incomplete, so this fails if one would be.
Result<std::vector<ColumnLineage>> FindLineage(const Session& session,
                                               std::span<const SourceFile> files,
                                               LineageScope scope);

Result<std::string> WriteLineage(const Session& session, std::span<const SourceFile> files,
                                 LineageFormat format);

}  // namespace bowstring
