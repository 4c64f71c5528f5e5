// Where a quantile is among sorted values, for groups and for sliding frames alike.
#pragma once

#include <cstddef>
#include <optional>

#include "functions/registry.h"

namespace bowstring {

// Its fraction is held as decimal digits: 0.28 of 25 values are exactly 7, and in doubles are not.
class Quantile {
 public:
  // The call's second argument, or one half if it has none. A negative one counts from the largest
  // value.
  static Result<Quantile> Of(const CallSite& call);

  // The same fraction, counted from the other end.
  Quantile Reversed() const;
  bool is_descending() const { return is_descending_; }
  bool is_zero() const { return numerator_ == 0; }

  // Positions count from the smallest of `count` values, of which there is at least one.
  // That of the first value that is at or past the quantile.
  size_t Discrete(size_t count) const;
  // That of the last value that is at or before the continuous quantile.
  size_t Lower(size_t count) const;
  // That of the first value that is at or past it.
  size_t Higher(size_t count) const;
  // That of the nearer of those two, and from halfway the higher.
  size_t Nearest(size_t count) const;

  // Where it lies between two neighbours. If it is at `below` itself, `weight` is 0.
  struct Place {
    size_t below = 0;
    Int128 weight = 0;
  };
  Place Continuous(size_t count) const;

  // The value between two neighbours, by their Place's weight. Integers count in 1 / `unit`, and
  // their result is correctly rounded.
  double Interpolate(Int128 weight, Int128 below, Int128 above, Int128 unit) const;
  double Interpolate(Int128 weight, double below, double above) const;
  // Nothing on overflow.
  std::optional<Interval> Interpolate(Int128 weight, Interval below, Interval above) const;
  // To the nearest tick, and from halfway to the later one.
  int64_t InterpolateTicks(Int128 weight, int64_t below, int64_t above) const;

 private:
  // The fraction of `count`, as a whole number and a remainder.
  Place Times(size_t count) const;

  Int128 numerator_ = 5;
  Int128 denominator_ = 10;
  // If it was given as a double, which stands for every fraction that rounds to it.
  std::optional<double> rounded_;
  bool is_descending_ = false;
};

}  // namespace bowstring
