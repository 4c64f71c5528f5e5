// Finding the rows that satisfy a predicate, reading as little as possible.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "eval/evaluator.h"
#include "plan/table.h"

namespace bowstring {

// A batch that is being filtered: a selection of the rows that are left, and columns that are
// fetched for those rows when first asked for.
class LazyBatch {
 public:
  // The batch or cursor must outlive this.
  explicit LazyBatch(const Batch& batch)
      : batch_(&batch), size_(batch.size), fetched_(batch.columns.size()) {}
  LazyBatch(ScanCursor* cursor, size_t column_count, size_t size)
      : cursor_(cursor), size_(size), fetched_(column_count) {}

  // How many rows are left.
  size_t size() const { return steps_.empty() ? size_ : steps_.back().size; }

  // Their positions, once some have been dropped.
  Selection rows() const { return steps_.back().rows.first(size()); }

  // The column's values for the rows that are left.
  Result<Vector> Column(size_t column);
  Result<Batch> Columns(std::span<const size_t> columns);

  // Keeps only the first `count` of `kept`: ascending positions among the rows that are left.
  void Keep(SelectionBuffer kept, size_t count);

 private:
  struct Fetched {
    std::optional<Vector> values;
    // How many times rows had been dropped when `values` was fetched.
    size_t step = 0;
  };

  // The rows that are left after one drop: among those of the step before, and among all.
  struct Step {
    SelectionBuffer kept;
    SelectionBuffer rows;
    size_t size = 0;
  };

  const Batch* batch_ = nullptr;
  ScanCursor* cursor_ = nullptr;
  size_t size_;
  std::vector<Fetched> fetched_;
  std::vector<Step> steps_;
};

// A test that is not an expression, such as a join's filter on its probe side.
class VectorFilter {
 public:
  virtual ~VectorFilter() = default;

  // Writes the positions of the values that pass, ascending, and returns how many. `out` has the
  // room that the kernels of vector/select.h need. Called from many threads.
  virtual size_t Select(const Vector& values, RowIndex* out) const = 0;

  // The same, more coarsely, for skipping whole morsels.
  virtual std::optional<ColumnConstraint> AsConstraint() const { return std::nullopt; }
};

// Tests the terms of a predicate one by one, each on the rows that the others left, in the order
// that has proved cheapest. A row that any term rules out raises no error. One for each thread.
class RowFilter {
 public:
  // A null predicate keeps every row.
  RowFilter(const ExprPtr& predicate, const SQLSchema& input);

  // Adds a filter that only saves later work: it is skipped while it drops too few rows to pay.
  void AddRuntimeFilter(size_t column, std::shared_ptr<const VectorFilter> filter);

  Status Apply(LazyBatch* batch);

 private:
  // Has either a filter of one column, or an evaluator over `columns`.
  struct Term {
    std::vector<size_t> columns;
    std::shared_ptr<const VectorFilter> filter;
    std::optional<Evaluator> evaluator;
    bool is_optional = false;
    // Recent history, which fades.
    double rows_seen = 0;
    double rows_dropped = 0;
    double nanoseconds = 0;
  };

  // False, with `*error` set, if the term's expression fails on the rows that are left.
  static Result<bool> Test(Term* term, LazyBatch* batch, Status* error);
  void Reorder();

  std::vector<Term> terms_;
  size_t batches_ = 0;
};

}  // namespace bowstring
