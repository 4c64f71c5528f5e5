// Following a column down a plan, for filters that are made while a query runs: a join's runtime
// filters in one process, and its semi join reducers in a cluster.
#pragma once

#include <optional>
#include <vector>

#include "plan/plan_node.h"

namespace bowstring {

// The column that `id`, one of `columns`, is a plain copy of. Nothing if it is computed.
std::optional<ColumnId> SourceOfColumn(ColumnId id, const std::vector<Computed>& columns);

// The columns of a join's left (0) or right (1) input on which a filter of its output column `id`
// may drop rows: that column itself, or the keys that must equal it.
std::vector<ColumnId> FilteredJoinColumns(ColumnId id, const PlanNode& node, size_t side);

}  // namespace bowstring
