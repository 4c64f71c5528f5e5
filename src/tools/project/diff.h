// Edits as a unified diff.
#pragma once

#include <span>
#include <string>

#include "tools/project/document.h"

namespace bowstring {

// For `git apply` or `patch -p1` in the working directory. Empty if nothing is edited.
std::string UnifiedDiff(std::span<const DocumentPtr> documents);

}  // namespace bowstring
