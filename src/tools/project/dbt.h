// Reading a compiled dbt project from its manifest.json and catalog.json.
#pragma once

#include <string>
#include <vector>

#include "tools/project/sources.h"

namespace bowstring {

// The first input creates the schemas, and the tables that have no SQL: sources and seeds. Each of
// the others is a model or a snapshot.
Result<std::vector<Input>> ReadDbtProject(const std::string& manifest_path);

}  // namespace bowstring
