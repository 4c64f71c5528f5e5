// INTERVAL: months, days and a time, which stay apart as their lengths vary. The functions give
// nothing on overflow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/physical_type.h"

namespace bowstring {

// Laid out as Arrow's month_day_nano_interval.
struct Interval {
  static constexpr int64_t kNanosPerDay = 86'400'000'000'000;
  static constexpr int64_t kDaysPerMonth = 30;

  int32_t months = 0;
  int32_t days = 0;
  int64_t nanos = 0;

  // Intervals compare by this, so one month equals 30 days.
  Int128 TotalNanos() const {
    return (static_cast<Int128>((months * kDaysPerMonth) + days) * kNanosPerDay) + nanos;
  }

  friend bool operator==(const Interval& a, const Interval& b) {
    return a.TotalNanos() == b.TotalNanos();
  }
  friend bool operator<(const Interval& a, const Interval& b) {
    return a.TotalNanos() < b.TotalNanos();
  }
};

std::optional<Interval> AddIntervals(const Interval& a, const Interval& b, int sign = 1);

// Multiplies by a ratio. Fractions of months spill into days, and of days into time, to the
// nearest microsecond.
std::optional<Interval> Scale(const Interval& interval, Int128 numerator, Int128 denominator = 1);

// These take a float as the number that it prints as. The divisor is not zero.
std::optional<Interval> MultiplyInterval(const Interval& interval, double factor);
std::optional<Interval> DivideInterval(const Interval& interval, double divisor);

// 1 year 2 months, 1.5 hours, 3 days 04:05:06, 2 days ago.
std::optional<Interval> ParseInterval(std::string_view text);

// One of a unit such as "day" or "hours".
std::optional<Interval> IntervalUnit(std::string_view name);

std::string IntervalText(const Interval& interval);

}  // namespace bowstring
