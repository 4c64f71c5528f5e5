// Plans and lineage in Graphviz's DOT language. Each statement is one line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bowstring/lineage.h"
#include "plan/plan_node.h"

namespace bowstring {

inline constexpr std::string_view kDotStyle =
    "  graph [fontname=Helvetica, style=rounded, color=gray60];\n"
    "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\", fillcolor=aliceblue];\n"
    "  edge [color=gray40];\n";

// The attribute that shows `text` as it is.
std::string DotLabel(std::string_view text);

// A box round the statements in `nodes`.
std::string DotCluster(std::string_view id, std::string_view title, const std::string& nodes);

// Rows flow upwards.
std::string DrawPlan(const PlanPtr& root);

// A box for each source and one for the result, with an arrow from column to column.
std::string DrawLineage(const std::vector<ColumnLineage>& lineage);

}  // namespace bowstring
