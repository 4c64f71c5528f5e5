// Following values back to the columns that they come from.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "plan/plan_node.h"

namespace bowstring {

// What lineage calls a scan's table and each of the table's columns.
struct SourceNames {
  std::string table;
  std::vector<std::string> columns;
  // For data without a name of its own, which takes that of a view that it is read through.
  bool is_makeshift = false;
};

// Nothing for rows that are made up, such as a series.
using SourceNamer = std::function<std::optional<SourceNames>(const plan::Scan&)>;

// The sources of each of `columns`, which are the plan's. Only what a column's expression uses
// counts, and not what chooses, groups or sorts the rows.
std::vector<std::vector<SourceColumn>> TraceColumns(const PlanPtr& root,
                                                    const std::vector<SQLField>& columns,
                                                    const SourceNamer& name);

}  // namespace bowstring
