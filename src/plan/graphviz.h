// Plans and lineage in Graphviz's DOT language. Each statement is one line.
#pragma once

#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "plan/plan_node.h"

namespace bowstring {

// Rows flow upwards.
std::string DrawPlan(const PlanPtr& root);

// A box for each source and one for the result, with an arrow from column to column.
std::string DrawLineage(const std::vector<ColumnLineage>& lineage);

}  // namespace bowstring
