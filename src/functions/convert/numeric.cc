// Casts to numbers and booleans. An integer is treated as a decimal of scale 0.
#include <cmath>
#include <limits>

#include <arrow/type.h>

#include "functions/convert/conversion.h"
#include "functions/vectorize.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

struct Range {
  Int128 low;
  Int128 high;

  std::optional<Int128> Check(std::optional<Int128> value) const {
    return value && *value >= low && *value <= high ? value : std::nullopt;
  }
};

Range RangeOf(const LogicalType& type) {
  if (IsDecimal(type)) return {1 - PowerOfTen(type.precision()), PowerOfTen(type.precision()) - 1};
  if (type.id() == TypeId::kHugeInt) return {kInt128Min, kInt128Max};
  const Int128 count = Int128{1} << (8 * WidthOf(type.physical()));
  return IsSignedInteger(type) ? Range{-count / 2, (count / 2) - 1} : Range{0, count - 1};
}

// For conversions that cannot fail, so the slots of NULLs need no care.
template <typename From, typename To, typename Function>
Converter Always(PhysicalType type, Function convert) {
  return [=](const Vector& input) -> Result<Vector> {
    Vector output = Vector::Uninitialized(type, input.size());
    const From* values = input.values<From>();
    std::transform(values, values + input.size(), output.mutable_values<To>(), convert);
    output.AddNullsOf(input);
    return output;
  };
}

template <typename Visitor>
Converter VisitExact(const LogicalType& type, Visitor visit) {
  return VisitScalarType(type.physical(), [&]<typename T>() -> Converter {
    if constexpr (AnyInteger<T>) return visit.template operator()<T>();
    return nullptr;
  });
}

// Multiplies by a power of ten into a signed type that is known to hold the result.
template <typename To, typename Unsigned>
Converter Widen(const Conversion& c) {
  const auto factor = static_cast<Unsigned>(PowerOfTen(c.to.scale() - c.from.scale()));
  return VisitExact(c.from, [&]<typename From>() {
    return Always<From, To>(c.to.physical(), [factor](From value) {
      return static_cast<To>(static_cast<Unsigned>(value) * factor);
    });
  });
}

// Reads each value as the target's unscaled digits, then checks the target's range.
template <typename From, typename Function>
Converter ToExact(const Conversion& c, Function digits) {
  return VisitWidth(WidthOf(c.to.physical()), [&]<typename Word>() {
    using To = std::conditional_t<sizeof(Word) == 16, Int128, Word>;
    return c.ByRow<From, To>(
        [digits, range = RangeOf(c.to)](const From& value) { return range.Check(digits(value)); });
  });
}

Converter ExactToExact(const Conversion& c) {
  const PhysicalType target = c.to.physical();
  const int shift = c.to.scale() - c.from.scale();
  if (shift >= 0 && AlwaysInRange(c.from, c.to)) {
    if (shift == 0 && target == c.from.physical()) {
      return [](const Vector& input) -> Result<Vector> { return input; };
    }
    if (target == PhysicalType::kInt32) return Widen<int32_t, uint32_t>(c);
    if (target == PhysicalType::kInt64) return Widen<int64_t, uint64_t>(c);
    if (target == PhysicalType::kInt128) return Widen<Int128, UInt128>(c);
  }
  const LogicalType widest = c.from.physical() == PhysicalType::kInt128
                                 ? c.from
                                 : LogicalType::Decimal(kMaxDecimalPrecision, c.from.scale());
  const Converter widen = Widen<Int128, UInt128>({c.from, widest, c.mode});
  const Converter narrow = ToExact<Int128>({widest, c.to, c.mode}, [=](Int128 value) {
    return ShiftDigits(value, shift, Rounding::kNearest);
  });
  return [widen, narrow](const Vector& input) { return narrow(*widen(input)); };
}

// To an integer a half goes to the even neighbour, as in PostgreSQL.
template <typename From>
Converter FloatToExact(const Conversion& c) {
  return ToExact<From>(
      c, [scale = c.to.scale(), to_integer = IsInteger(c.to)](From value) -> std::optional<Int128> {
        if (std::isnan(value) || value >= 0x1p127 || value < -0x1p127) return std::nullopt;
        if (to_integer) return static_cast<Int128>(std::nearbyint(value));
        if (const auto quick = RoundQuickly(value, scale, Rounding::kNearest))
          return static_cast<int64_t>(*quick);
        if (value == std::trunc(value))
          return ShiftDigits(static_cast<Int128>(value), scale, Rounding::kNearest);
        const Scientific number = ShortestDigits(value);
        return ShiftDigits(number.digits, number.exponent + scale, Rounding::kNearest);
      });
}

template <typename To>
Converter ExactToFloat(const Conversion& c) {
  const int scale = c.from.scale();
  // Up to here an integer is a float exactly, so that dividing two rounds once.
  constexpr int64_t kLargestExact = int64_t{1} << std::numeric_limits<To>::digits;
  const int64_t quick_below = PowerOfTen(scale) >> scale <= kLargestExact ? kLargestExact : 0;
  const auto divisor = static_cast<To>(PowerOfTen(scale));
  return VisitExact(c.from, [&]<typename From>() {
    if (scale == 0 && sizeof(From) <= sizeof(int64_t))
      return Always<From, To>(c.to.physical(), [](From n) { return static_cast<To>(n); });
    return c.ByRow<From, To>([=](Int128 digits) {
      return std::optional(digits < quick_below && digits > -quick_below
                               ? static_cast<To>(static_cast<int64_t>(digits)) / divisor
                               : NearestFloat<To>(digits, 1, -scale));
    });
  });
}

template <typename To>
Converter ToFloat(const Conversion& c) {
  const auto narrow = [](double value) {
    const bool overflows = std::isinf(static_cast<To>(value)) != std::isinf(value);
    return overflows ? std::nullopt : std::optional(value);
  };
  if (c.from.id() == TypeId::kDouble) return c.ByRow<double, To>(narrow);
  if (c.from.id() == TypeId::kReal) return c.ByRow<float, To>(narrow);
  return ExactToFloat<To>(c);
}

Converter ToBoolean(const Conversion& c) {
  return VisitScalarType(c.from.physical(), [&]<typename From>() -> Converter {
    if constexpr (std::is_same_v<From, StringRef> || std::is_same_v<From, Interval>) {
      return nullptr;
    } else {
      return Always<From, uint8_t>(PhysicalType::kBool, [](From value) { return value != 0; });
    }
  });
}

}  // namespace

bool AlwaysInRange(const LogicalType& from, const LogicalType& to) {
  if (IsFloating(from)) return to.id() == TypeId::kDouble;
  if (IsFloating(to)) return true;
  const int shift = to.scale() - from.scale();
  if (shift < 0) return false;
  const Range source = RangeOf(from);
  const Range target = RangeOf(to);
  return source.low >= target.low / PowerOfTen(shift) &&
         source.high <= target.high / PowerOfTen(shift);
}

Converter NumericConverter(const Conversion& c) {
  if (!IsNumeric(c.from) && c.from.id() != TypeId::kBoolean) return nullptr;
  if (c.to.id() == TypeId::kBoolean) return ToBoolean(c);
  if (c.to.id() == TypeId::kReal) return ToFloat<float>(c);
  if (c.to.id() == TypeId::kDouble) return ToFloat<double>(c);
  if (c.from.id() == TypeId::kReal) return FloatToExact<float>(c);
  if (c.from.id() == TypeId::kDouble) return FloatToExact<double>(c);
  return ExactToExact(c);
}

}  // namespace bowstring
