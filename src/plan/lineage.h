// Following values back to the columns that they come from.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/lineage.h"
#include "plan/influence.h"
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

// A column that a plan reads, or the rows of a table as such, and how that bears on something.
struct TracedInput {
  static constexpr int kRows = -1;

  SourceColumn source;
  // Null if only the name is known, as for the sources of a cached frame.
  const plan::Scan* scan = nullptr;
  // Its position in the scan's table, or kRows.
  int column = 0;
  Influences kinds = 0;
};

// The plans that it traces must outlive it.
class PlanTracer {
 public:
  // `clause` is as in ChangePlan. Choosing a clause then counts as a filter, and no more.
  explicit PlanTracer(SourceNamer name, std::optional<ColumnId> clause = std::nullopt);
  ~PlanTracer();

  // Gives what decides which rows the plan has, and in what order.
  std::vector<TracedInput> Trace(const PlanPtr& plan);

  // For an expression over any columns of the plans that were traced.
  std::vector<TracedInput> InputsOf(const ExprPtr& value, Influences wanted = kAnyInfluence);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

// The sources of each of `columns`, which are the plan's. Only what a column's expression uses
// counts, and not what chooses, groups or sorts the rows.
std::vector<std::vector<SourceColumn>> TraceColumns(const PlanPtr& root,
                                                    const std::vector<SQLField>& columns,
                                                    const SourceNamer& name);

}  // namespace bowstring
