#include "tables/zone_map.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include <arrow/record_batch.h>

#include "vector/from_arrow.h"
#include "vector/range.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {

Value ColumnBounds::Least(const LogicalType& type) const {
  return Value::FromRow(type, Vector::Wrap(type.physical(), 1, &min, nullptr), 0);
}

Value ColumnBounds::Most(const LogicalType& type) const {
  return Value::FromRow(type, Vector::Wrap(type.physical(), 1, &max, nullptr), 0);
}

ColumnBounds BoundsOfValues(const Vector& flat) {
  ColumnBounds bounds{.has_nulls = HasNull(flat), .heap = flat.heap()};
  if (IsWordInteger(flat.type())) {
    // The narrower integers are the first bytes of the widest.
    if (const auto range = RangeOfIntegers(flat))
      return {range->min, range->max, true, bounds.has_nulls};
    return bounds;
  }
  VisitScalarType(flat.type(), [&]<typename T>() {
    if constexpr (!std::is_integral_v<T> || sizeof(T) > sizeof(int64_t)) {
      const T* values = flat.values<T>();
      const uint8_t* valid = flat.validity();
      const T* min = nullptr;
      const T* max = nullptr;
      for (size_t row = 0; row < flat.size(); ++row) {
        if (valid != nullptr && valid[row] == 0) continue;
        if (min == nullptr || SqlLess(values[row], *min)) min = values + row;
        if (max == nullptr || SqlLess(*max, values[row])) max = values + row;
      }
      if (min == nullptr) return;
      bounds.has_values = true;
      std::memcpy(&bounds.min, min, sizeof(T));
      std::memcpy(&bounds.max, max, sizeof(T));
    }
  });
  return bounds;
}

ZoneMap::~ZoneMap() {
  for (const auto& column : columns_) delete column.load();
}

// Threads that race find the same bounds, and the first one's are kept.
Result<const ColumnBounds*> ZoneMap::Of(const arrow::RecordBatch& rows, int column,
                                        ArrowReader* reader) {
  const ColumnBounds* known = columns_[column];
  if (known != nullptr) return known;
  ASSIGN_OR_RETURN(const Vector values, reader->Read(rows.column_data(column), 0, rows.num_rows()));
  auto found = std::make_unique<const ColumnBounds>(BoundsOfValues(Flatten(values)));
  return columns_[column].compare_exchange_strong(known, found.get()) ? found.release() : known;
}

ScalarLess LessOf(PhysicalType type) {
  return VisitScalarType(type, []<typename T>() -> ScalarLess {
    return [](const void* a, const void* b) {
      T first, second;
      std::memcpy(&first, a, sizeof(T));
      std::memcpy(&second, b, sizeof(T));
      return SqlLess(first, second);
    };
  });
}

BoundsTest::BoundsTest(ColumnConstraint constraint, PhysicalType type)
    : constraint_(std::move(constraint)), less_(LessOf(type)) {
  for (const Value& value : constraint_.one_of) sorted_.push_back(value.vector().raw_values());
  std::ranges::sort(sorted_, less_);
}

bool BoundsTest::MayPass(const ColumnBounds& bounds) const {
  if (constraint_.keeps_nulls && bounds.has_nulls) return true;
  if (!bounds.has_values) return false;
  if (constraint_.min && less_(&bounds.max, constraint_.min->vector().raw_values())) return false;
  if (constraint_.max && less_(constraint_.max->vector().raw_values(), &bounds.min)) return false;
  if (sorted_.empty()) return true;
  const auto least = std::lower_bound(sorted_.begin(), sorted_.end(), &bounds.min, less_);
  return least != sorted_.end() && !less_(&bounds.max, *least);
}

bool AdmitsNan(const ColumnConstraint& constraint) {
  return (!constraint.max || IsNan(*constraint.max)) &&
         (constraint.one_of.empty() || std::ranges::any_of(constraint.one_of, IsNan));
}

}  // namespace bowstring
