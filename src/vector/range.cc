#include "vector/range.h"

#include <limits>

namespace bowstring {

std::optional<IntegerRange> RangeOfIntegers(const Vector& vector) {
  std::optional<IntegerRange> range;
  if (!IsWordInteger(vector.type())) return range;
  VisitIntegerType(vector.type(), [&]<typename T>() {
    const T* values = vector.values<T>();
    const uint8_t* valid = vector.validity();
    T low = std::numeric_limits<T>::max();
    T high = std::numeric_limits<T>::min();
    for (size_t row = 0, size = vector.size(); row < size; ++row) {
      const bool counts = valid == nullptr || valid[row] != 0;
      low = std::min(low, counts ? values[row] : std::numeric_limits<T>::max());
      high = std::max(high, counts ? values[row] : std::numeric_limits<T>::min());
    }
    if (low <= high) range = {low, high};
  });
  return range;
}

}  // namespace bowstring
