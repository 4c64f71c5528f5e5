// What a top-N has learnt, as a test for the scans below it.
#pragma once

#include <mutex>
#include <optional>

#include "eval/row_filter.h"
#include "plan/plan_node.h"

namespace bowstring {

// A value of the first sort key such that enough rows have been seen that sort no later. Rows that
// sort after it cannot reach the result. It starts by passing everything. Thread-safe.
class TopNThreshold : public VectorFilter {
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

}  // namespace bowstring
