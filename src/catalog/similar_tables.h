// The tables that a misspelt name is compared with.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace bowstring {

// By catalog, schema and name, all case-folded.
using TablesByKey = std::map<std::array<std::string, 3>, TableEntry>;

// In order. These are all of the tables, unless there are very many. Comparing each of those with
// each unknown name of a project would take quadratic time, so they are then the tables that are
// one edit from a name in `written`, or near to it in the order of names.
std::vector<Qualifier> SimilarTables(const TablesByKey& tables,
                                     std::span<const std::string> written);

}  // namespace bowstring
