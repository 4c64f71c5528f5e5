// Casts to and from decimals of more than 38 digits.
#include "functions/convert/conversion.h"
#include "functions/vectorize.h"
#include "types/numbers.h"
#include "types/wide_numbers.h"

namespace bowstring {
namespace {

// Rounds half away from zero. Nothing if the result has more than `precision` digits.
std::optional<Int256> Rescaled(const Int256& digits, int shift, int precision) {
  if (shift > 0) {
    const bool fits =
        digits == Int256() || (shift < precision && digits.FitsInPrecision(precision - shift));
    return fits ? std::optional(digits.IncreaseScaleBy(shift)) : std::nullopt;
  }
  const Int256 rounded = digits.ReduceScaleBy(-shift);
  return rounded.FitsInPrecision(precision) ? std::optional(rounded) : std::nullopt;
}

Int256 DigitsAt(const Vector& input, size_t row) {
  return VisitScalarType(input.type(), [&]<typename T>() -> Int256 {
    if constexpr (std::is_same_v<T, StringRef>) return FromWideBytes(input.At<T>(row).view());
    if constexpr (AnyInteger<T>) return ToInt256(input.At<T>(row));
    return {};
  });
}

// The unscaled digits of a value in the wide type `to`. A float is the number that it prints as.
std::optional<Int256> Widened(const Conversion& c, const Vector& input, size_t row) {
  if (!IsFloating(c.from))
    return Rescaled(DigitsAt(input, row), c.to.scale() - c.from.scale(), c.to.precision());
  const auto digits = ParseWideDecimal(ValueText(Value::FromRow(c.from, input, row)), c.to.scale());
  return digits ? Rescaled(*digits, 0, c.to.precision()) : std::nullopt;
}

Result<Vector> ToWide(const Conversion& c, const Vector& input) {
  Vector output = Vector::Allocate(PhysicalType::kString, input.size());
  output.AddNullsOf(input);
  StringHeap heap;
  for (size_t row = 0; row < input.size(); ++row) {
    if (input.IsNull(row)) continue;
    if (const std::optional<Int256> digits = Widened(c, input, row)) {
      const WideBytes bytes = ToWideBytes(*digits);
      output.mutable_values<StringRef>()[row] = heap.Add(Text(bytes.data(), bytes.size()));
    } else if (c.mode == CastMode::kTry) {
      output.SetNull(row);
    } else {
      return c.Refuse(input, row);
    }
  }
  output.KeepAlive(heap.owner());
  return output;
}

// To the 128 bits that any narrower cast can start from.
Converter ToNarrow(const Conversion& c) {
  const LogicalType middle = IsInteger(c.to)
                                 ? LogicalType::HugeInt()
                                 : LogicalType::Decimal(kMaxDecimalPrecision, c.to.scale());
  const Converter narrow = Conversion{c.from, middle, c.mode}.ByRow<StringRef, Int128>(
      [shift = middle.scale() - c.from.scale(), middle](const StringRef& bytes) {
        const auto digits = Rescaled(FromWideBytes(bytes.view()), shift, middle.precision());
        return digits ? IfFitsInt128(*digits) : std::nullopt;
      });
  return [narrow, finish = NumericConverter({middle, c.to, c.mode})](const Vector& input) {
    return narrow(input).Map(finish);
  };
}

}  // namespace

Converter WideDecimalConverter(const Conversion& c) {
  const auto is_number = [](const LogicalType& t) { return IsNumeric(t) || IsWideDecimal(t); };
  if (!is_number(c.from) || !is_number(c.to)) return nullptr;
  if (IsWideDecimal(c.to)) return [c](const Vector& input) { return ToWide(c, input); };
  if (!IsFloating(c.to)) return ToNarrow(c);
  if (c.to.id() == TypeId::kReal) {
    return c.ByRow<StringRef, float>([from = c.from](const StringRef& bytes) {
      return ParseFloat(ValueText(Value::Of(from, bytes)));
    });
  }
  return c.ByRow<StringRef, double>(
      [unit = Int256::GetScaleMultiplier(c.from.scale())](const StringRef& bytes) {
        return std::optional(NearestDouble(FromWideBytes(bytes.view()), unit));
      });
}

}  // namespace bowstring
