// Renaming a table, a column or a name within a statement, wherever a project uses it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binder/advice/name_index.h"
#include "statements/session.h"
#include "tools/source_file.h"

namespace bowstring {

// For each file, edits that do not overlap, in the order of its text.
using ProjectEdits = std::vector<std::vector<Fix>>;

// `files` are in the order in which they run. Both names are as SQL spells them: `orders.buyer` or
// `orders`, and `customer_id`. Fails unless every statement is proved to mean what it did.
Result<ProjectEdits> PlanRename(const Session& session, std::span<const SourceFile> files,
                                std::string_view old_name, std::string_view new_name);

// The same for a symbol from the index of `files[file]`.
Result<ProjectEdits> PlanRename(const Session& session, std::span<const SourceFile> files,
                                const Symbol& symbol, size_t file, std::string_view new_name);

}  // namespace bowstring
