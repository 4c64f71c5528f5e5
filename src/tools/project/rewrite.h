// The tools that change a project's texts. They change them in memory, and write nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/project/arrangement.h"

namespace bowstring {

// Applies each fix that is its finding's only one, until none is left. Gives the findings that
// remain.
Result<std::vector<Diagnostic>> FixProject(const Session& session, Sources* sources);

// Changes all of the documents that have to change, or none.
Status RenameInProject(const Session& session, Sources* sources, std::string_view old_name,
                       std::string_view new_name);

// The inputs as one script, with its columns qualified. What they `.read` is not included.
Result<std::string> QualifyProject(const Session& session, Sources* sources);

}  // namespace bowstring
