// The running mean and sum of squares, by Welford's method, which loses no precision to a large
// mean.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "types/rounding.h"
#include "vector/physical.h"

namespace bowstring {

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the distances from the mean.
};

// The moments of one argument. Those of integers are taken from the first, as doubles could not
// tell large ones apart.
template <typename T>
struct RunningMoments {
  static constexpr bool kIsExact = AnyInteger<T>;

  Moments moments;
  // For doubles: 0, or NaN once one was not finite.
  T origin = 0;

  // Gives the distances of the value from the mean before and after.
  std::pair<double, double> Add(T value) {
    double x = 0;
    if constexpr (kIsExact) {
      if (moments.count == 0) origin = value;
      x = FromOrigin(value);
    } else {
      x = value;
      origin += value * 0;
    }
    const double before = x - moments.mean;
    moments.mean += before / ++moments.count;
    moments.squares += before * (x - moments.mean);
    return {before, x - moments.mean};
  }

  // Gives the distance of the means, or 0 if either has none.
  double Merge(const RunningMoments& other) {
    if (moments.count == 0 || other.moments.count == 0) {
      if (moments.count == 0) *this = other;
      return 0;
    }
    double delta = other.moments.mean - moments.mean;
    if constexpr (kIsExact) {
      delta += FromOrigin(other.origin);
    } else {
      origin += other.origin;
    }
    const double share = other.moments.count / (moments.count + other.moments.count);
    moments.squares += other.moments.squares + (delta * delta * moments.count * share);
    moments.mean += delta * share;
    moments.count += other.moments.count;
    return delta;
  }

  bool has_overflowed() const {
    return !kIsExact && origin == 0 && !std::isfinite(moments.squares);
  }

  // For values that count in 1 / `unit`.
  Moments Scaled(double unit) const {
    return {moments.count, (moments.mean + static_cast<double>(origin)) / unit,
            moments.squares / (unit * unit)};
  }

  double FromOrigin(T value) const {
    T distance = 0;
    if (__builtin_sub_overflow(value, origin, &distance)) [[unlikely]]
      return ToDouble(value) - ToDouble(origin);
    return ToDouble(distance);
  }
};

// The type that an argument is taken as. It is held as an int64_t, an Int128 or a double.
inline LogicalType MomentTypeOf(const LogicalType& type) {
  const PhysicalType physical = type.physical();
  if ((IsNumeric(type) && physical == PhysicalType::kInt64) || physical == PhysicalType::kInt128)
    return type;
  if (physical == PhysicalType::kUInt64) return LogicalType::Decimal(20, 0);
  return IsInteger(type) ? LogicalType::BigInt() : LogicalType::Double();
}

template <typename Visitor>
auto VisitMomentType(const LogicalType& type, const Visitor& visit) {
  if (type.physical() == PhysicalType::kInt64) return visit.template operator()<int64_t>();
  if (type.physical() == PhysicalType::kInt128) return visit.template operator()<Int128>();
  return visit.template operator()<double>();
}

}  // namespace bowstring
