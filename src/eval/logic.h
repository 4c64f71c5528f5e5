// Three-valued logic and IN over whole vectors.
#pragma once

#include <span>
#include <vector>

#include "vector/value.h"

namespace bowstring {

// AND if `decisive` is false, OR if it is true: the value that settles a row.
Vector Connect(bool decisive, const Vector& left, const Vector& right);
Vector Negate(const Vector& booleans);
Vector TestNull(const Vector& values);

// The constants of an IN list.
class ValueSet {
 public:
  // At least one, all of one type.
  explicit ValueSet(std::span<const Value> values);

  // NULL for a NULL, and for a value that is not found if the list has a NULL.
  Vector Contains(const Vector& values) const;

 private:
  Vector members_;
  bool has_null_ = false;
  std::vector<uint64_t> hashes_;
  std::vector<RowIndex> slots_;
};

}  // namespace bowstring
