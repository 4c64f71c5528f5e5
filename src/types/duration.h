// A DURATION is elapsed time, in ticks of its unit. Unlike an INTERVAL's, its day is always 24
// hours, also when the clocks change.
#pragma once

#include <cstdint>
#include <optional>

#include "types/interval.h"

namespace bowstring {

// Whole days and the rest, as a duration is printed and taken apart. Nothing if the days are too
// many for an interval.
std::optional<Interval> InDays(int64_t ticks, int64_t per_second);

// The interval that moves a timestamp just as far: all in hours, unless that is over 292 years.
std::optional<Interval> AsElapsed(int64_t ticks, int64_t per_second);

// To the nearest tick. Nothing if the interval has months, or on overflow.
std::optional<int64_t> TicksOf(const Interval& interval, int64_t per_second);

}  // namespace bowstring
