#include "execution/sort/top_n_threshold.h"

#include <numeric>

#include "eval/logic.h"
#include "vector/select.h"

namespace bowstring {

std::optional<Value> TopNThreshold::Bound() const {
  const std::scoped_lock lock(mutex_);
  return bound_;
}

void TopNThreshold::Tighten(const Vector& keys, size_t row) {
  if (keys.IsNull(row) && !key_.order.nulls_first) return;
  const Value value = Value::FromRow(key_.expr->type(), keys, row);
  const std::scoped_lock lock(mutex_);
  if (!bound_ || value.is_null() ||
      (!bound_->is_null() && (CompareValues(value, *bound_) > 0) == key_.order.descending))
    bound_ = value;
}

size_t TopNThreshold::Select(const Vector& values, RowIndex* out) const {
  const std::optional<Value> bound = Bound();
  if (!bound) {
    std::iota(out, out + values.size(), 0);
    return values.size();
  }
  const Vector within =
      Compare(key_.order.descending ? CompareOp::kGreaterEqual : CompareOp::kLessEqual, values,
              bound->Repeat(values.size()));
  const bool admits_nulls = key_.order.nulls_first && values.validity() != nullptr;
  return SelectTrue(admits_nulls ? Connect(true, within, TestNull(values)) : within, out);
}

std::optional<ColumnConstraint> TopNThreshold::AsConstraint() const {
  const std::optional<Value> bound = Bound();
  if (!bound || bound->is_null()) return std::nullopt;
  ColumnConstraint constraint{.keeps_nulls = key_.order.nulls_first};
  (key_.order.descending ? constraint.min : constraint.max) = bound;
  return constraint;
}

}  // namespace bowstring
