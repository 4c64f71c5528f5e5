// The least and greatest of a vector's integers.
#pragma once

#include <optional>

#include "vector/vector.h"

namespace bowstring {

struct IntegerRange {
  Int128 min;
  Int128 max;

  Int128 size() const { return max - min + 1; }
  bool Contains(const IntegerRange& other) const { return min <= other.min && other.max <= max; }
};

// Nothing unless the vector, which is flat, is held as integers of up to 64 bits and has a value.
std::optional<IntegerRange> RangeOfIntegers(const Vector& vector);

}  // namespace bowstring
