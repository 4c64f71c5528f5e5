// What the engine needs of a table that statements can change. A statement computes all of its
// changes with a query, checks them, and then hands them over in one piece.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/table.h"

namespace bowstring {

struct TableRules;

// A row's id is its position in the table, as ScanSpec gives it. The lists of ids are ascending,
// and no id is in both.
struct TableChanges {
  bool deletes_all = false;
  std::vector<int64_t> deleted;
  std::vector<int64_t> updated;
  // For each of these columns, a flat vector with a value for each of `updated`.
  std::vector<int> updated_columns;
  std::vector<Vector> values;
  // Null, or rows with all of the table's columns, in memory that nobody else has.
  std::shared_ptr<arrow::Table> inserted;
};

// One statement's turn at changing a table. The row ids that it is given are those of a scan that
// started during the turn.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // False only if no row of the table has one of these values in the key that is at this position
  // among its rules' keys. It takes time for `values` only, on average.
  virtual Result<bool> MayHaveAny(size_t key, const Batch& values) = 0;

  // Makes all of the changes or none. At most once.
  virtual Status Commit(const TableChanges& changes) = 0;
};

// It has a CountRows.
class WritableTable : public Table {
 public:
  virtual const TableRules& rules() const = 0;

  // May wait for other writers. The result outlives neither the table nor `task`.
  virtual Result<std::unique_ptr<TableWriter>> StartWrite(const TaskContext& task) = 0;
};

// The same rows with a last column, which has no name, of their ids.
TablePtr WithRowIds(TablePtr table);

}  // namespace bowstring
