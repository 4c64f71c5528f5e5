// Reading tables and dropping rows.
#pragma once

#include <memory>
#include <vector>

#include "eval/row_filter.h"
#include "execution/pipeline.h"
#include "plan/expr_util.h"

namespace bowstring {

// A test that a node above has made while running, such as a join's of its build side's keys. The
// node has no use for the rows that fail it.
struct RuntimeFilter {
  ColumnId column;
  std::shared_ptr<const VectorFilter> filter;
};

// What a node asks of its input.
struct RowRequest {
  // The columns that are used above. A pipeline may have more.
  ColumnSet columns;
  // They may be ignored.
  std::vector<RuntimeFilter> runtime_filters;
  // No row after this many is wanted.
  std::optional<int64_t> limit;

  std::vector<SQLField> Among(const SQLSchema& schema) const;
};

// The scan's table, or the version of it that the query has pinned.
const TablePtr& ScannedVersion(const plan::Scan& scan, const TaskContext& query);

// `predicate` may be null. Columns are decoded only for the rows that the filters before have left.
// A range of `rows` needs a table that counts them.
Result<Pipeline> OpenScan(const plan::Scan& scan, const ExprPtr& predicate,
                          const RowRequest& request, const TaskContext& query, NodeProfile* profile,
                          RowSpan rows = kAllRows);

void AddFilter(Pipeline* pipeline, const ExprPtr& predicate, const RowRequest& request);

}  // namespace bowstring
