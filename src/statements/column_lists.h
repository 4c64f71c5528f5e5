// The lists of columns that statements have, as in INSERT INTO t (a, b).
#pragma once

#include <vector>

#include "binder/advice/notes.h"
#include "binder/relation.h"
#include "syntax/expression.h"

namespace bowstring {

Status CheckDistinct(const Name& columns);

// Each has the span of its select item, where that is known.
Name ColumnNames(const Relation& relation);

// The positions of the columns in the table. An empty list stands for all.
Result<std::vector<int>> FindTargets(const arrow::Schema& table, const Name& columns,
                                     NameTrace* trace = nullptr);

}  // namespace bowstring
