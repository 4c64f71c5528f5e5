// A gap is filled from the value before it and the value after. At an end of the partition, the
// line goes through the two nearest values, or is level if there is only one.
#include "functions/window/fill.h"

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "runtime/steps.h"
#include "types/calendar.h"
#include "types/rounding.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// For each gap are fetched: the two values before it, the two after it, and its own row.
constexpr size_t kAroundGap = 5;

// A key or a value.
struct Coordinate {
  std::optional<Int128> exact;
  long double rough = 0;

  long double Minus(const Coordinate& other) const {
    const std::optional<Int128> distance = ExactlyMinus(other);
    return distance ? static_cast<long double>(*distance) : rough - other.rough;
  }

  std::optional<Int128> ExactlyMinus(const Coordinate& other) const {
    Int128 distance = 0;
    if (!exact || __builtin_sub_overflow(*exact, *other.exact, &distance)) return std::nullopt;
    return distance;
  }
};

Coordinate CoordinateAt(const Vector& values, size_t row) {
  return VisitScalarType(values.type(), [&]<typename T>() -> Coordinate {
    if constexpr (std::is_floating_point_v<T>) {
      return {std::nullopt, values.At<T>(row)};
    } else if constexpr (AnyInteger<T>) {
      return {values.At<T>(row), static_cast<long double>(values.At<T>(row))};
    } else if constexpr (std::is_same_v<T, Interval>) {
      const Int128 nanos = values.At<T>(row).TotalNanos();
      return {nanos, static_cast<long double>(nanos)};
    } else {
      return {};
    }
  });
}

// How far the value at `x` is from that at `x0`, to the nearest whole number.
std::optional<Int128> ExactRise(const Coordinate& x, const Coordinate& x0, const Coordinate& x1,
                                const Coordinate& y0, const Coordinate& y1) {
  const auto run = x.ExactlyMinus(x0), width = x1.ExactlyMinus(x0), height = y1.ExactlyMinus(y0);
  if (run && width && height) {
    if (const auto rise = MultiplyDivide(*height, *run, *width)) return rise;
  }
  const long double rise = std::round(y1.Minus(y0) * x.Minus(x0) / x1.Minus(x0));
  return std::abs(rise) < 0x1p127L ? std::optional(static_cast<Int128>(rise)) : std::nullopt;
}

bool IsValueOf(const LogicalType& type, Int128 value) {
  if (IsDecimal(type)) return Magnitude(value) < Magnitude(PowerOfTen(type.precision()));
  if (type.id() != TypeId::kTime) return true;
  return value >= 0 && value < Int128{kSecondsPerDay} * type.ticks_per_second();
}

// False if the vector cannot hold it. A float is `rough`, and any other value `exact`.
bool StoreCoordinate(const Coordinate& value, Vector* values, size_t row) {
  return VisitScalarType(values->type(), [&]<typename T>() {
    T& slot = values->mutable_values<T>()[row];
    if constexpr (std::is_floating_point_v<T>) {
      slot = static_cast<T>(value.rough);
      return std::isfinite(slot) || !std::isfinite(value.rough);
    } else if constexpr (AnyInteger<T>) {
      slot = static_cast<T>(*value.exact);
      return slot == *value.exact;
    } else if constexpr (std::is_same_v<T, Interval>) {
      const auto days = IfFits<int32_t>(*value.exact / Interval::kNanosPerDay);
      slot = {0, days.value_or(0), static_cast<int64_t>(*value.exact % Interval::kNanosPerDay)};
      return days.has_value();
    } else {
      return false;
    }
  });
}

// The value of the gap whose rows in `keys` and `values` start at `first`.
std::optional<Coordinate> FillGap(const LogicalType& type, const Vector& keys, const Vector& values,
                                  size_t first) {
  const auto is_placed = [&](size_t row) {
    return !keys.IsNull(row) && std::isfinite(CoordinateAt(keys, row).rough);
  };
  const size_t before = first + 1, after = first + 2, own = first + 4;
  if (!is_placed(own)) return std::nullopt;
  // Keys that have no place sort at the ends, so nothing beyond one has a place either.
  size_t from = before, to = after;
  if (!is_placed(before)) {
    from = after;
    to = after + 1;
  } else if (!is_placed(after)) {
    to = before - 1;
  }
  if (!is_placed(from)) return std::nullopt;
  const Coordinate y0 = CoordinateAt(values, from);
  if (!is_placed(to)) return y0;
  const Coordinate x = CoordinateAt(keys, own), x0 = CoordinateAt(keys, from);
  const Coordinate x1 = CoordinateAt(keys, to), y1 = CoordinateAt(values, to);
  if (x1.Minus(x0) == 0) return y0;
  if (!y0.exact) {
    if (y0.rough == y1.rough) return y0;
    return Coordinate{std::nullopt, y0.rough + (y1.Minus(y0) * x.Minus(x0) / x1.Minus(x0))};
  }
  const std::optional<Int128> rise = ExactRise(x, x0, x1, y0, y1);
  Int128 y = 0;
  if (!rise || __builtin_add_overflow(*y0.exact, *rise, &y) || !IsValueOf(type, y))
    return std::nullopt;
  return Coordinate{y};
}

}  // namespace

bool CanInterpolate(const LogicalType& type) {
  return IsNull(type) || IsNumeric(type) || IsTimestamp(type) || IsDuration(type) ||
         type.id() == TypeId::kDate || type.id() == TypeId::kTime || type.id() == TypeId::kInterval;
}

Result<Vector> Fill(const LogicalType& type, const WindowInput& input) {
  const Vector& given = input.arguments[0];
  const RankedBits& has_value = *input.has_value;
  std::vector<RowIndex> picks = AllRows(input.size());
  std::vector<RowIndex> around;
  for (RowIndex row = 0; row < input.size(); ++row) {
    if (!given.IsNull(row)) continue;
    CountStep();
    picks[row] = input.size() + (around.size() / kAroundGap);
    const int64_t next = has_value.Rank(input.NumberOf(row));
    const int64_t begin = has_value.Rank(input.partitions[row].begin);
    const int64_t end = has_value.Rank(input.partitions[row].end);
    for (int64_t rank = next - 2; rank < next + 2; ++rank)
      around.push_back(rank >= begin && rank < end ? has_value.Select(rank) : kNoRow);
    around.push_back(input.NumberOf(row));
  }
  if (around.empty()) return given;
  const Vector keys = input.fetch_key(around);
  ASSIGN_OR_RETURN(const Vector values, input.fetch(around));
  Vector filled = Vector::Allocate(type.physical(), around.size() / kAroundGap);
  for (size_t gap = 0; gap < filled.size(); ++gap) {
    CountStep();
    const std::optional<Coordinate> value = FillGap(type, keys, values, gap * kAroundGap);
    if (!value || !StoreCoordinate(*value, &filled, gap)) filled.SetNull(gap);
  }
  return Take(Concatenate(std::array{given, filled}), picks);
}

}  // namespace bowstring
