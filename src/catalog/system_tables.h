// Small tables that the engine writes about itself.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "binder/relation.h"

namespace bowstring {

using TextRows = std::vector<std::vector<std::string>>;

// Every column is VARCHAR, but for one named ordinal_position. In the `optional` columns, an empty
// text stands for NULL.
Result<Relation> MakeTextTable(const std::vector<std::string>& columns, const TextRows& rows,
                               Qualifier name = {}, const std::set<std::string>& optional = {});

// The name, type and nullability of a column.
std::vector<std::string> DescribeColumn(const SQLField& field);

}  // namespace bowstring
