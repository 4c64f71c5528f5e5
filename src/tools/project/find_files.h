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

// Whether the file is named like a migration: `2_users.sql`, or Flyway's `V2__users.sql`.
bool IsNumbered(const std::string& path);

// Reorders the numbered files of each folder among themselves, so that 2 comes before 10.
void SortNumbered(std::vector<std::string>* paths);

bool IsNamedAsManifest(const std::string& path);

}  // namespace bowstring
