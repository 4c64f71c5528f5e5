// The result of a ChangePlan's query, and checking it against the table's constraints.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

#include "plan/table_rules.h"
#include "plan/writable_table.h"
#include "statements/changes/change_plan.h"
#include "statements/retry.h"

namespace bowstring {

// The values of the change's columns, for a table whose keys need no check. It fails as Compute
// does, but holds only a few rows at a time. It adds their number to any `count`, which must
// outlive it, as must `change`.
Result<ReaderPtr> StreamRows(Attempt* attempt, const ChangePlan& change,
                             std::shared_ptr<arrow::Schema> schema, size_t* count = nullptr);

class ComputedRows {
 public:
  // Runs the query. Fails for a violation, and for a NULL that the table's `schema` forbids.
  static Result<std::unique_ptr<ComputedRows>> Compute(Attempt* attempt, const ChangePlan& change,
                                                       const arrow::Schema& schema);

  ComputedRows(const ChangePlan& change, std::shared_ptr<arrow::Table> rows,
               const TaskContext& task);

  size_t size() const;
  // The position among these columns of one of the table's, or -1.
  int PositionOf(int column) const;

  // One flat vector of these rows of a column.
  Result<Vector> Read(int position, Selection rows);
  // Columns [first, first + count) of some rows, which are ascending. The result shares no memory
  // with what the query has read.
  Result<std::shared_ptr<arrow::Table>> Keep(int first, int count, Selection rows) const;

  // Those of `rows` that no key in ChangePlan::skipping_keys rules out. Fails if one repeats a
  // value of another key: an earlier row's, or that of a row of `table` whose id is not in
  // `leaving`. `table` may be null, and then so is its `writer`.
  Result<std::vector<RowIndex>> CheckKeys(const TableRules& rules, std::vector<RowIndex> rows,
                                          const Table* table, TableWriter* writer,
                                          std::span<const int64_t> leaving);

 private:
  Status RepeatedKey(const TableRules::Key& key, RowIndex row);

  const ChangePlan& change_;
  std::shared_ptr<arrow::Table> rows_;
  const TaskContext& task_;
  MemoryReservation memory_;
};

}  // namespace bowstring
