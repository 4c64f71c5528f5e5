// Resolving the names of whole scripts without running them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "statements/session.h"

namespace bowstring {

// Each leaves what the script defines in `clone`, which comes from Session::Clone.
std::vector<Diagnostic> CheckScript(const Session& clone, std::string_view script);
Result<std::string> QualifyScript(const Session& clone, std::string_view script);

}  // namespace bowstring
