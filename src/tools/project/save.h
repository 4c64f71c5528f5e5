// Writing a project's edited files: all of them, or none.
#pragma once

#include <span>

#include "tools/project/document.h"

namespace bowstring {

// Links are followed, and permissions kept. Fails if a file is no longer as it was read. What is
// not a regular file is left out.
Status SaveDocuments(std::span<const DocumentPtr> documents);

}  // namespace bowstring
