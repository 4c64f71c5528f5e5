// Arithmetic on intervals. Each gives nothing on overflow.
#pragma once

#include <optional>

#include "vector/physical.h"

namespace bowstring {

std::optional<Interval> AddIntervals(const Interval& a, const Interval& b, int sign = 1);

// Multiplies by a ratio. Fractions of months spill into days, and of days into time, to the
// nearest microsecond.
std::optional<Interval> Scale(const Interval& interval, Int128 numerator, Int128 denominator = 1);

// These take a float as the number that it prints as. The divisor is not zero.
std::optional<Interval> MultiplyInterval(const Interval& interval, double factor);
std::optional<Interval> DivideInterval(const Interval& interval, double divisor);

}  // namespace bowstring
