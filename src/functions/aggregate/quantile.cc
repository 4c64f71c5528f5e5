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
  const double fraction = given.As<double>();
  const bool is_in_range = fraction >= 0 && fraction <= 1;
  if (const std::optional<Int128> digits = call.arguments[1].literal->AsInteger()) {
    quantile.numerator_ = *digits;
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
    return Error(ErrorCode::kInvalidArgument, "a quantile must be between 0 and 1").ToStatus();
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

Quantile Quantile::Descending() const {
  Quantile descending = *this;
  descending.is_descending_ = true;
  return descending;
}

Quantile::Place Quantile::Times(size_t count) const {
  if (rounded_ && count > 0) {
    const auto total = static_cast<double>(count);
    const double nearest = std::round(*rounded_ * total);
    if (nearest / total == *rounded_) return {static_cast<size_t>(nearest), 0};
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

Quantile::Place Quantile::Continuous(size_t count) const {
  const Place place = Times(count - 1);
  if (!is_descending_) return place;
  if (place.weight == 0) return {count - 1 - place.below, 0};
  return {count - 2 - place.below, denominator_ - place.weight};
}

double Quantile::Interpolate(Place place, Int128 below, Int128 above, Int128 unit) const {
  const Int128 rest = denominator_ - place.weight;
  if (denominator_ <= INT64_MAX && IfFits<int64_t>(below) && IfFits<int64_t>(above))
    return NearestDouble((below * rest) + (above * place.weight), denominator_, unit);
  return NearestDouble(
      (ToInt256(below) * ToInt256(rest)) + (ToInt256(above) * ToInt256(place.weight)),
      ToInt256(denominator_) * ToInt256(unit));
}

double Quantile::Interpolate(Place place, double below, double above) const {
  if (place.weight == 0 || below == above) return below;
  if (!std::isfinite(below) || !std::isfinite(above)) return below + above;
  if (denominator_ == 2) return std::midpoint(below, above);
  const long double part =
      static_cast<long double>(place.weight) / static_cast<long double>(denominator_);
  return static_cast<double>(
      std::lerp(static_cast<long double>(below), static_cast<long double>(above), part));
}

}  // namespace bowstring
