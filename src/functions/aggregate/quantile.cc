#include "functions/aggregate/quantile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <arrow/type.h>

#include "types/calendar.h"
#include "types/rounding.h"

namespace bowstring {

Result<Quantile> Quantile::Of(const CallSite& call) {
  Quantile quantile;
  if (call.size() < 2) return quantile;
  ASSIGN_OR_RETURN(const Value given, call.Constant(1, LogicalType::Double()));
  const double fraction = std::abs(given.As<double>());
  const bool is_in_range = fraction <= 1;
  quantile.is_descending_ = given.As<double>() < 0;
  if (const std::optional<Int128> digits = call.arguments[1].literal->AsInteger()) {
    quantile.numerator_ = is_in_range ? static_cast<Int128>(Magnitude(*digits)) : 0;
    quantile.denominator_ = PowerOfTen(call.type(1).scale());
  } else if (is_in_range) {
    constexpr int kPlaces = kMaxDecimalPrecision - 1;
    const Scientific number = ShortestDigits(fraction);
    quantile.numerator_ =
        *ShiftDigits(number.digits, number.exponent + kPlaces, Rounding::kNearest);
    quantile.denominator_ = PowerOfTen(kPlaces);
    quantile.rounded_ = fraction;
  }
  if (!is_in_range || quantile.numerator_ > quantile.denominator_)
    return Error(ErrorCode::kInvalidArgument, "a quantile must be between -1 and 1").ToStatus();
  const auto cancel = [&](int factor) {
    while (quantile.numerator_ % factor == 0 && quantile.denominator_ % factor == 0) {
      quantile.numerator_ /= factor;
      quantile.denominator_ /= factor;
    }
  };
  cancel(2);
  cancel(5);
  return quantile;
}

Quantile Quantile::Reversed() const {
  Quantile reversed = *this;
  reversed.is_descending_ = !is_descending_;
  return reversed;
}

Quantile::Place Quantile::Times(size_t count) const {
  if (rounded_ && count > 0) {
    const auto total = static_cast<double>(count);
    const double nearest = std::round(*rounded_ * total);
    if (nearest / total == *rounded_) return {static_cast<size_t>(nearest), 0};
  }
  if (denominator_ <= UINT32_MAX && count <= UINT32_MAX) {
    const auto product = static_cast<uint64_t>(numerator_) * count;
    const auto divisor = static_cast<uint64_t>(denominator_);
    return {product / divisor, product % divisor};
  }
  if (denominator_ <= INT64_MAX) {
    const Int128 product = numerator_ * count;
    const Int128 whole = product / denominator_;
    return {static_cast<size_t>(whole), product - (whole * denominator_)};
  }
  Int256 whole, rest;
  (ToInt256(numerator_) * ToInt256(count)).Divide(ToInt256(denominator_), &whole, &rest);
  return {static_cast<size_t>(ToInt128(whole)), ToInt128(rest)};
}

size_t Quantile::Discrete(size_t count) const {
  const Place place = Times(count);
  const size_t position = place.weight > 0 || place.below == 0 ? place.below : place.below - 1;
  return is_descending_ ? count - 1 - position : position;
}

size_t Quantile::Lower(size_t count) const {
  const size_t position = Times(count - 1).below;
  return is_descending_ ? count - 1 - position : position;
}

size_t Quantile::Higher(size_t count) const {
  const Place place = Times(count - 1);
  const size_t position = place.below + (place.weight > 0 ? 1 : 0);
  return is_descending_ ? count - 1 - position : position;
}

size_t Quantile::Nearest(size_t count) const {
  const Place place = Times(count - 1);
  return place.weight < denominator_ - place.weight ? Lower(count) : Higher(count);
}

Quantile::Place Quantile::Continuous(size_t count) const {
  const Place place = Times(count - 1);
  if (!is_descending_) return place;
  if (place.weight == 0) return {count - 1 - place.below, 0};
  return {count - 2 - place.below, denominator_ - place.weight};
}

double Quantile::Interpolate(Int128 weight, Int128 below, Int128 above, Int128 unit) const {
  const Int128 rest = denominator_ - weight;
  if (denominator_ <= INT64_MAX && IfFits<int64_t>(below) && IfFits<int64_t>(above))
    return NearestDouble((below * rest) + (above * weight), denominator_, unit);
  return NearestDouble((ToInt256(below) * ToInt256(rest)) + (ToInt256(above) * ToInt256(weight)),
                       ToInt256(denominator_) * ToInt256(unit));
}

double Quantile::Interpolate(Int128 weight, double below, double above) const {
  if (weight == 0 || below == above) return below;
  if (!std::isfinite(below) || !std::isfinite(above)) return below + above;
  if (denominator_ == 2) return std::midpoint(below, above);
  const long double part =
      static_cast<long double>(weight) / static_cast<long double>(denominator_);
  return static_cast<double>(
      std::lerp(static_cast<long double>(below), static_cast<long double>(above), part));
}

std::optional<Interval> Quantile::Interpolate(Int128 weight, Interval below, Interval above) const {
  if (weight == 0 || below == above) return below;
  const std::optional<Interval> gap = AddIntervals(above, below, -1);
  const std::optional<Interval> part = gap ? Scale(*gap, weight, denominator_) : std::nullopt;
  return part ? AddIntervals(below, *part) : std::nullopt;
}

int64_t Quantile::InterpolateTicks(Int128 weight, int64_t below, int64_t above) const {
  return static_cast<int64_t>(below + *MultiplyDivide(Int128{above} - below, weight, denominator_));
}

}  // namespace bowstring
