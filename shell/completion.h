// What Tab offers.
#pragma once

#include <string_view>

#include <bowstring/api.h>

namespace bowstring::shell {

// Commands and their arguments, paths within quotes, and otherwise what the session suggests.
Completion CompleteInput(const SessionContext& session, std::string_view text, size_t cursor);

}  // namespace bowstring::shell
