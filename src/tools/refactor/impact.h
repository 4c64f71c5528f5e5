// What a change of a table would do to a project.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "statements/session.h"
#include "tools/source_file.h"

namespace bowstring {

// `change` is one or more ALTER and DROP statements. `files` are in the order in which they run.
// Fails if the change itself is not valid.
Result<std::vector<Diagnostic>> FindImpact(const Session& session,
                                           std::span<const SourceFile> files,
                                           std::string_view change);

}  // namespace bowstring
