// The SQL files that a path stands for. Unlike among data files, a name that starts with `_` is not
// hidden here, as it is not from the user's shell.
#pragma once

#include <string>
#include <vector>

#include "common/error.h"

namespace bowstring {

// The file itself, the `.sql` files below a folder, or the same for each match of a glob. They are
// sorted, and there is at least one. A dbt project's folder stands for its manifest.
Result<std::vector<std::string>> FindSqlFiles(const std::string& path);

bool IsNamedAsManifest(const std::string& path);

}  // namespace bowstring
