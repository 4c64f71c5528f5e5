// Zone maps: the least and greatest value of each column in one chunk of a memory table.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "common/error.h"
#include "plan/scan_spec.h"

namespace bowstring {

class ArrowReader;

struct ColumnBounds {
  // Both are held as the column's values are, if there are any.
  Int128 min = 0;
  Int128 max = 0;
  bool has_values = false;
  bool has_nulls = false;
  // What strings point at.
  Owner heap;

  // Only if it has values.
  Value Least(const LogicalType& type) const;
  Value Most(const LogicalType& type) const;
};

// The vector is flat, and is held as a scalar.
ColumnBounds BoundsOfValues(const Vector& flat);

// A column's are found when a query first asks, so a table that is never filtered pays nothing.
// The chunk's rows must never change. Thread-safe.
class ZoneMap {
 public:
  explicit ZoneMap(size_t columns) : columns_(columns) {}
  ZoneMap(const ZoneMap&) = delete;
  ZoneMap& operator=(const ZoneMap&) = delete;
  ~ZoneMap();

  // The column is held as a scalar. One `reader` for many chunks converts a dictionary only once.
  Result<const ColumnBounds*> Of(const arrow::RecordBatch& rows, int column, ArrowReader* reader);

 private:
  std::vector<std::atomic<const ColumnBounds*>> columns_;
};

// SQL's order on two values that are held as one scalar type.
using ScalarLess = bool (*)(const void*, const void*);
ScalarLess LessOf(PhysicalType type);

// A constraint, made ready to be tried on many chunks.
class BoundsTest {
 public:
  BoundsTest(ColumnConstraint constraint, PhysicalType type);

  // False only if no row of the chunk satisfies it.
  bool MayPass(const ColumnBounds& bounds) const;

  const ColumnConstraint& constraint() const { return constraint_; }

 private:
  ColumnConstraint constraint_;
  ScalarLess less_;
  // The values of `one_of`, in order.
  std::vector<const void*> sorted_;
};

// For a column of floats, where NaN is the greatest value.
bool AdmitsNan(const ColumnConstraint& constraint);

}  // namespace bowstring
