// What a top-N tells the scan below it.
#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "eval/row_filter.h"
#include "logical/bound_expr.h"
#include "logical/table_provider.h"
#include "vector/value.h"

namespace bowstring {

// A value of the first sort key such that enough rows have been seen that sort no later. Rows that
// sort after it cannot reach the result. It starts by passing everything. Thread-safe.
class TopNThreshold : public ColumnTest {
 public:
  TopNThreshold(TypePtr type, SortOrder order) : type_(std::move(type)), order_(order) {}

  // Moves the threshold to keys[row], if that sorts earlier.
  void Tighten(const Vector& keys, size_t row);

  size_t Select(const Vector& values, RowIndex* out) const override;

  // The same for skipping whole morsels, where the key is the scan's column `column`.
  std::optional<ColumnConstraint> AsConstraint(size_t column) const;

 private:
  std::optional<Value> Bound() const;

  TypePtr type_;
  SortOrder order_;
  mutable std::mutex mutex_;
  std::optional<Value> bound_;
};

}  // namespace bowstring
