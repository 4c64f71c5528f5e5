// Finding the rows that satisfy a predicate, reading as little as possible.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "logical/bound_expr.h"
#include "logical/table_provider.h"
#include "vector/vector.h"

namespace bowstring {

// A batch that is being filtered: a selection of the rows that are left, and columns that are
// fetched for those rows when first asked for.
class LazyBatch {
 public:
  // Starts over, with all rows. The batch or cursor must outlive this use.
  void Reset(const Batch& batch);
  void Reset(ScanCursor* cursor, size_t column_count, size_t size);

  // How many rows are left, and their positions in the batch or window.
  size_t size() const { return rows_.size(); }
  Selection rows() const { return rows_; }

  // The column's values for the rows that are left.
  Result<Vector> Column(size_t column);

  // Keeps only `kept`: ascending positions among the rows that are left.
  void Keep(Selection kept);

 private:
  struct Fetched {
    std::optional<Vector> values;
    // How many times rows had been dropped when `values` was fetched.
    size_t step = 0;
  };

  void Restart(size_t column_count, size_t size);
  Selection PositionsSince(size_t step);

  const Batch* batch_ = nullptr;
  ScanCursor* cursor_ = nullptr;
  Selection rows_;
  std::vector<Fetched> fetched_;
  // For each step, its rows' positions among those of the step before.
  struct Step {
    Buffer kept;
    Buffer rows;
    size_t size = 0;
  };
  std::vector<Step> steps_;
};

// A test that is not an expression, such as a join's filter on its probe side.
class ColumnTest {
 public:
  virtual ~ColumnTest() = default;

  // Writes the positions of the values that pass, ascending, and returns how many. `out` has the
  // room that the kernels of vector/select.h need. Called from many threads.
  virtual size_t Select(const Vector& values, RowIndex* out) const = 0;
};

// Tests the terms of a predicate one by one, each on the rows that the others left, in the order
// that has proved cheapest. A row that any term rules out raises no error. One for each thread.
class RowFilter {
 public:
  // A null predicate keeps every row.
  static Result<RowFilter> Make(const ExprPtr& predicate, const SQLSchema& input);

  RowFilter(RowFilter&&) noexcept;
  RowFilter& operator=(RowFilter&&) noexcept;
  ~RowFilter();

  // Adds a test that only saves later work: it is skipped while it drops too few rows to pay.
  void AddOptionalTest(size_t column, std::shared_ptr<const ColumnTest> test);

  Status Apply(LazyBatch* batch);

 private:
  struct Impl;
  explicit RowFilter(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace bowstring
