// A language server, by version 3.17 of the Language Server Protocol.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "statements/session.h"

namespace bowstring::lsp {

// Returns once the client exits or the input ends, and fails unless it has asked for a shutdown.
// Each of `paths` is what one `-f` names.
Status Serve(const Session& session, std::vector<std::vector<std::string>> paths,
             std::istream* input, std::ostream* output);

}  // namespace bowstring::lsp
