#include "types/interval.h"

#include <algorithm>
#include <cmath>

#include "types/calendar.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

std::optional<Interval> IntervalOf(Int128 months, Int128 days, Int128 nanos) {
  if (!IfFits<int32_t>(months) || !IfFits<int32_t>(days) || !IfFits<int64_t>(nanos))
    return std::nullopt;
  return Interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                  static_cast<int64_t>(nanos)};
}

struct Ratio {
  Int128 numerator;
  Int128 denominator = 1;
};

// Beyond these bounds, every interval overflows or vanishes.
Ratio RatioOf(double value) {
  constexpr double kLargest = 1e30;
  const double size = std::clamp(std::abs(value), value == 0 ? 0 : 1 / kLargest, kLargest);
  const double bounded = std::copysign(size, value);
  if (bounded == std::trunc(bounded)) return {static_cast<Int128>(bounded)};
  const Scientific number = ShortestDigits(bounded);
  const int places = std::min(-number.exponent, kMaxDecimalPrecision);
  return {*ShiftDigits(number.digits, number.exponent + places, Rounding::kNearest), TenTo(places)};
}

}  // namespace

std::optional<Interval> AddIntervals(const Interval& a, const Interval& b, int sign) {
  return IntervalOf(a.months + (Int128{sign} * b.months), a.days + (Int128{sign} * b.days),
                    a.nanos + (Int128{sign} * b.nanos));
}

std::optional<Interval> Scale(const Interval& interval, Int128 numerator, Int128 denominator) {
  if (denominator == 1 && IfFits<int64_t>(numerator)) {
    return IntervalOf(interval.months * numerator, interval.days * numerator,
                      interval.nanos * numerator);
  }
  // Each is rounded before it is split, so that a third of three months is a whole month.
  constexpr Int128 kMicrosPerMonth = Int128{Interval::kDaysPerMonth} * kMicrosPerDay;
  const auto months = MultiplyDivide(interval.months * kMicrosPerMonth, numerator, denominator);
  const auto days = MultiplyDivide(interval.days * Int128{kMicrosPerDay}, numerator, denominator);
  const auto nanos = MultiplyDivide(interval.nanos, numerator, denominator);
  if (!months || !days || !nanos) return std::nullopt;
  const Int128 micros = *days + (*months % kMicrosPerMonth);
  return IntervalOf(*months / kMicrosPerMonth, micros / kMicrosPerDay,
                    *nanos + (micros % kMicrosPerDay * 1000));
}

std::optional<Interval> MultiplyInterval(const Interval& interval, double factor) {
  if (!std::isfinite(factor)) return std::nullopt;
  const Ratio ratio = RatioOf(factor);
  return Scale(interval, ratio.numerator, ratio.denominator);
}

std::optional<Interval> DivideInterval(const Interval& interval, double divisor) {
  if (std::isnan(divisor)) return std::nullopt;
  const Ratio ratio = RatioOf(divisor);
  return Scale(interval, ratio.denominator, ratio.numerator);
}

}  // namespace bowstring
