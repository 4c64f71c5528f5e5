// range and generate_series of timestamps.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "functions/registry.h"
#include "types/calendar.h"

namespace bowstring {

// Value n is `start + n * step`, so a series from the 31st returns to it after a shorter month.
// A series of integers is one of nanoseconds.
struct TimeSeries {
  Clock clock;
  int64_t start;
  Interval step;

  // Nothing once the values have left their type's range.
  std::optional<int64_t> Nth(int64_t n) const;
  // Fails unless all parts of the step go one way.
  Result<int64_t> Count(int64_t stop, bool includes_stop) const;
};

// Fails if a series of that many values is too long for a list, or for the memory limit.
Status CheckSeriesLength(Int128 count);

// Adds the overload for two times and an interval to those for integers.
FunctionBinder WithTimeSeries(std::vector<BoundFunction> overloads, bool includes_stop);

}  // namespace bowstring
