// What the engine needs of a table, wherever it is stored.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/task_context.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// Something true of every row that the query wants. A scan may use it to skip rows, or ignore it:
// the caller tests the rows that it gets. Values are not NULL and have the column's canonical type.
struct ColumnConstraint {
  // A position in the scan's columns.
  size_t column = 0;
  // Inclusive, in SQL's order, where NaN is greatest.
  std::optional<Value> min;
  std::optional<Value> max;
  // If not empty, the value is one of these.
  std::vector<Value> one_of;
  // Whether NULL rows are wanted as well.
  bool keeps_nulls = false;
};

// One thread's place in a scan. It moves a window over a morsel, and decodes a column of the
// window only when asked, so that a filter saves the work on the rows that it drops.
class ScanCursor {
 public:
  virtual ~ScanCursor() = default;

  // Claims the next morsel that no cursor has had and returns its number, or nothing at the end.
  // Morsels are numbered 0, 1, 2, ... in the table's order; one that is skipped just has no rows.
  virtual Result<std::optional<size_t>> NextMorsel(
      std::span<const ColumnConstraint> constraints) = 0;

  // Moves to the morsel's next rows, at most the batch size, and returns how many; 0 at its end.
  virtual Result<size_t> NextWindow() = 0;

  // One of the scan's columns, for some rows of the window, in ascending order, or else for all.
  // At most once for each column and window.
  virtual Result<Vector> Read(size_t column, std::optional<Selection> rows) = 0;
};

// One pass over a table, shared by the threads that make it.
class TableScan {
 public:
  virtual ~TableScan() = default;

  // Thread-safe. A cursor does not outlive its scan.
  virtual Result<std::unique_ptr<ScanCursor>> MakeCursor() = 0;

  // At most.
  virtual size_t morsel_count() const = 0;

  // Called before any cursor is made, if the query wants only the first rows, unfiltered.
  virtual void StopAfter(int64_t /*rows*/) {}

  // For EXPLAIN ANALYZE, such as "skipped 3 of 8 row groups".
  virtual std::string DescribeSkipped() const { return {}; }
};

// Estimates for planning. No answer may depend on them.
struct ColumnStatistics {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<double> distinct_count;
};

// The estimate for a table that cannot tell. It keeps the table off the build side of most joins.
inline constexpr double kUnknownRows = 1e6;

// Thread-safe. Its schema never changes.
class Table {
 public:
  virtual ~Table() = default;

  virtual const std::shared_ptr<arrow::Schema>& schema() const = 0;

  // `columns` are positions in schema(); there may be none. The scan outlives neither the
  // table nor `query`.
  virtual Result<std::unique_ptr<TableScan>> Scan(std::vector<int> columns,
                                                  const TaskContext& query) const = 0;

  virtual double EstimateRows() const = 0;

  // Whether a scan can fail with wrong_guess. The table has wider types when it is next opened.
  virtual bool has_guessed_types() const { return false; }

  // The rows as they are now, as a table that later changes leave alone. Null if there can be none.
  virtual std::shared_ptr<const Table> CurrentVersion() const { return nullptr; }

  // Whether it can be scanned only once.
  virtual bool is_stream() const { return false; }

  // Cheap next to a scan of the column. Not asked for if there is a sample.
  virtual ColumnStatistics Statistics(int /*column*/) const { return {}; }

  // About `rows` rows from all over the table, or nothing if they cannot be had cheaply.
  virtual std::optional<Batch> Sample(std::span<const int> /*columns*/, size_t /*rows*/) const {
    return std::nullopt;
  }
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace bowstring
