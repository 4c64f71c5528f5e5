// equi_width_bins. The bounds step down from the highest, for as long as they are above the least
// value. A nice step is 1, 2, 5 or 10 times a power of ten, and nice bounds are its multiples.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "functions/adapters.h"
#include "functions/coercion.h"
#include "functions/scalar/math_families.h"
#include "functions/vectorize.h"
#include "types/calendar.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

Status CheckBins(bool is_ordered, int64_t count) {
  constexpr int64_t kMostBins = 1'000'000;
  if (!is_ordered) {
    return Error(ErrorCode::kInvalidArgument, "the bins need a finite range from low to high")
        .ToStatus();
  }
  if (count >= 1 && count <= kMostBins) return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "the number of bins must be from 1 to ", kMostBins)
      .ToStatus();
}

// `power` is at most `step`, and more than a tenth of it.
template <typename T>
T NiceStep(T step, T power) {
  if (2 * step < 3 * power) return power;
  if (step < 3 * power) return 2 * power;
  return power * (2 * step < 15 * power ? 5 : 10);
}

Result<std::vector<double>> FloatBins(double low, double high, int64_t count, bool is_nice) {
  RETURN_IF_ERROR(CheckBins(low <= high && std::isfinite(low) && std::isfinite(high), count));
  double step = std::isfinite(high - low) ? (high - low) / count : (high / count) - (low / count);
  if (step == 0 || !std::isfinite(step)) return std::vector{high};
  const Scientific digits = ShortestDigits(step);
  const int exponent = digits.exponent + static_cast<int>(Concat(digits.digits).size()) - 1;
  const double power = std::pow(10.0, exponent);
  is_nice = is_nice && std::isnormal(power) && std::isfinite(std::abs(high) + (20 * power));
  if (is_nice) {
    step = NiceStep(step, power);
    high = std::ceil(high / step) * step;
  }
  std::vector<double> bounds;
  for (int64_t i = 0; i < (is_nice ? 2 * count : count); ++i) {
    double bound = std::fma(static_cast<double>(-i), step, high);
    // So that it is 0.3, and not 0.30000000000000004.
    if (const double units = std::round(bound / power);
        is_nice && std::abs(exponent) <= kMaxDecimalPrecision && std::abs(units) < 1e15)
      bound = NearestFloat<double>(static_cast<int64_t>(units), 1, exponent);
    if (i > 0 && bound <= low) break;
    if (i == 0 || bound < bounds.back()) bounds.push_back(bound);
  }
  std::ranges::reverse(bounds);
  return bounds;
}

// A timestamp's nice bounds are in the largest of these units that the step holds.
constexpr std::array<int64_t, 5> kBinTimeUnits = {kMicrosPerDay, 3600 * kMicrosPerSecond,
                                                  60 * kMicrosPerSecond, kMicrosPerSecond, 1};

// In thousandths, so that a step need not be whole.
Result<std::vector<int64_t>> WholeBins(int64_t least, int64_t most, int64_t count, bool is_nice,
                                       bool is_time) {
  constexpr Int128 kParts = 1000;
  RETURN_IF_ERROR(CheckBins(least <= most, count));
  const Int128 low = least * kParts;
  Int128 high = most * kParts, step = std::max<Int128>((high - low) / count, 1);
  if (is_nice) {
    Int128 power = 1;
    for (const int64_t unit : kBinTimeUnits) {
      if (is_time && power == 1 && unit * kParts <= step) power = unit * kParts;
    }
    while (power * 10 <= step) power *= 10;
    step = NiceStep(step, power);
    high = -FloorDivide(-high, step) * step;
    count *= 2;
  }
  std::vector<int64_t> bounds;
  for (Int128 at = high; (at > low || bounds.empty()) && std::ssize(bounds) < count; at -= step) {
    ASSIGN_OR_RETURN(const int64_t bound, OrOverflow(IfFits<int64_t>(at / kParts), "BIGINT"));
    if (bounds.empty() || bound != bounds.back()) bounds.push_back(bound);
    CountStep();
  }
  std::ranges::reverse(bounds);
  return bounds;
}

Result<BoundFunction> BindBins(const CallSite& call) {
  if (call.size() != 4) return call.Mismatch();
  const LogicalType type = CommonType(call.arguments.first(2)).ValueOr(LogicalType::Varchar());
  const bool is_time = IsTimestamp(type) || type.id() == TypeId::kDate;
  if (!is_time && !IsInteger(type)) return call.Choose(std::array{Vectorize(FloatBins)});
  const LogicalType held =
      is_time ? LogicalType::Timestamp(TimeUnit::MICRO, type.zone()) : LogicalType::BigInt();
  const auto bins = [is_time](int64_t least, int64_t most, int64_t count, bool is_nice) {
    return WholeBins(least, most, count, is_nice, is_time);
  };
  ASSIGN_OR_RETURN(
      const BoundFunction function,
      call.Choose(std::array{Vectorize(bins).Typed(
          {held, held, LogicalType::BigInt(), LogicalType::Boolean()}, LogicalType::List(held))}));
  return WithCasts(function, function.argument_types, LogicalType::List(type), call.context);
}

}  // namespace

void AddBins(FunctionRegistry* r) {
  r->Add({"equi_width_bins", "equi_width_bins(low, high, bins, nice)",
          "The upper bounds of so many bins of equal width, for numbers or times. If `nice`, the "
          "bounds are round, and there may be more or fewer.",
          "equi_width_bins(3, 97, 5, true)", "[20, 40, 60, 80, 100]"},
         BindBins);
}

}  // namespace bowstring
