// A folder often holds scripts that have nothing to do with each other, and that each create a
// table of one name. Each such script sees its own table. A file that only uses the name sees the
// table of the script that is nearest to it in the tree of folders.
#pragma once

#include <span>
#include <vector>

#include "tools/project/order.h"

namespace bowstring::lsp {

// The names that the file creates before it uses them.
std::vector<const Mention*> OwnNames(const Footprint& file);

// As OrderFiles, for inputs of one group. Each script's table comes with the files that use it,
// before the next script's.
FileOrder OrderScripts(const Session& session, std::vector<OrderInput> inputs);

}  // namespace bowstring::lsp
