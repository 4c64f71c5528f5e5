// Small tables that the engine writes about itself.
#pragma once

#include <string>
#include <vector>

#include "binder/relation.h"

namespace bowstring {

using TextRows = std::vector<std::vector<std::string>>;

// Every column is VARCHAR, but for one named ordinal_position.
Result<Relation> MakeTextTable(const std::vector<std::string>& columns, const TextRows& rows,
                               Qualifier name = {});

// The name, type and nullability of a column.
std::vector<std::string> DescribeColumn(const SQLField& field);

}  // namespace bowstring
