// ORDER BY, with or without a limit.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "eval/row_filter.h"
#include "execution/pipeline.h"

namespace bowstring {

// A value of the first sort key such that enough rows have been seen that sort no later. Rows that
// sort after it cannot reach the result. It starts by passing everything. Thread-safe.
class TopNThreshold : public ColumnTest {
 public:
  explicit TopNThreshold(OrderKey key) : key_(std::move(key)) {}

  // Moves the threshold to keys[row], if that sorts earlier.
  void Tighten(const Vector& keys, size_t row);

  size_t Select(const Vector& values, RowIndex* out) const override;
  std::optional<ColumnConstraint> AsConstraint() const override;

 private:
  std::optional<Value> Bound() const;

  OrderKey key_;
  mutable std::mutex mutex_;
  std::optional<Value> bound_;
};

// Runs `input` to its end, and gives its `output` columns in order. Rows with equal keys keep the
// input's order. A sort with a limit needs a `threshold`, which it tightens as it sees rows.
Result<Pipeline> RunSort(const plan::Sort& sort, Pipeline input,
                         const std::vector<SQLField>& output, TopNThreshold* threshold,
                         const QueryContext& query);

}  // namespace bowstring
