// The tables, macros, types and files that the queries and expressions of a statement use.
#pragma once

#include <functional>

#include "tools/analysis/token_cursor.h"
#include "tools/project/footprint.h"

namespace bowstring {

using NoteMention = std::function<void(Mention::Kind, Mention::Action, Name)>;

// What the cursor is at.
enum class ScanStart : uint8_t {
  kQuery,        // Or a statement that changes rows, whose target is noted too.
  kDefinitions,  // Columns or parameters with their types, and whatever follows them.
  kType,
};

// To the end of the statement. A CTE or an alias is no use of the table that has its name.
void ScanUsedNames(TokenCursor cursor, ScanStart start, const NoteMention& note);

}  // namespace bowstring
