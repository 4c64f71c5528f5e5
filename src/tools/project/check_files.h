// Checking many files. Each statement is bound after the one before, but a second thread parses the
// next files meanwhile, and frees the syntax of the last.
#pragma once

#include <span>
#include <vector>

#include "statements/session.h"
#include "tools/source_file.h"

namespace bowstring {

// The findings of each file. It works for this thread's query, and fails only if that is cancelled.
Result<std::vector<std::vector<Diagnostic>>> CheckFiles(const Session& session,
                                                        std::span<const SourceFile> files);

}  // namespace bowstring
