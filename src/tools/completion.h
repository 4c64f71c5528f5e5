// Completing a word of unfinished SQL.
#pragma once

#include <string_view>

#include "bowstring/completion.h"
#include "statements/session.h"

namespace bowstring {

// For the word that ends at byte `cursor`.
Completion CompleteSql(const Session& session, std::string_view sql, size_t cursor);

}  // namespace bowstring
