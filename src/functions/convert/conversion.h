// What the families of casts share.
#pragma once

#include <functional>
#include <optional>

#include "functions/cast.h"

namespace bowstring {

// Converts a flat vector. Empty if there is no such cast.
using Converter = std::function<Result<Vector>(const Vector&)>;

struct Conversion {
  TypePtr from;
  TypePtr to;
  CastMode mode;

  // The error for a value that does not convert.
  Status Refuse(const Vector& input, size_t row) const;

  // Converts each value with a function that gives nothing if it cannot.
  template <typename From, typename To, typename Function>
  Result<Vector> Rows(const Vector& input, const Function& convert) const {
    Vector output = Vector::Allocate(PhysicalTypeOf(*to), input.size());
    output.AddNullsOf(input);
    const From* values = input.values<From>();
    To* out = output.mutable_values<To>();
    const uint8_t* valid = input.validity();
    for (size_t row = 0, size = input.size(); row < size; ++row) {
      if (valid != nullptr && valid[row] == 0) continue;
      if (const auto value = convert(values[row])) {
        out[row] = static_cast<To>(*value);
      } else if (mode == CastMode::kTry) {
        output.SetNull(row);
      } else {
        return Refuse(input, row);
      }
    }
    return output;
  }

  template <typename From, typename To, typename Function>
  Converter ByRow(Function convert) const {
    return [self = *this, convert](const Vector& input) {
      return self.Rows<From, To>(input, convert);
    };
  }
};

// To a number or a boolean, from one or from text.
Converter NumericConverter(const Conversion& c);
// Whether every value of `from` is in range for `to`.
bool AlwaysInRange(const TypePtr& from, const TypePtr& to);

// To a date, time, timestamp or interval.
Result<Converter> TemporalConverter(const Conversion& c, const std::string& zone);

// Rounds half away from zero. `divisor` is positive.
template <typename T>
T DivideRounded(T value, T divisor) {
  const T rest = value % divisor;
  if (rest < 0) return (value / divisor) - (-rest >= divisor + rest ? 1 : 0);
  return (value / divisor) + (rest >= divisor - rest ? 1 : 0);
}

inline double ToDouble(Int128 value) {
  const auto narrow = static_cast<int64_t>(value);
  return narrow == value ? static_cast<double>(narrow) : static_cast<double>(value);
}

}  // namespace bowstring
