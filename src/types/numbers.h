// Booleans and numbers as text. Spaces round a value are ignored; anything else left over is a
// failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/logical_type.h"

namespace bowstring {

// A number as it is written.
struct Numeral {
  int sign;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;

  int Digit(size_t i) const {
    if (i < whole.size()) return whole[i] - '0';
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  }

  // The digits up to `scale` places, rounded half away from zero. Nothing if they go on after
  // reaching `full`.
  template <typename Digits>
  std::optional<Digits> Unscaled(int scale, const Digits& full) const {
    const int64_t kept = std::ssize(whole) + exponent + scale;
    Digits value = 0;
    for (int64_t i = 0; i < kept; ++i) {
      if (value >= full) return std::nullopt;
      value = (value * Digits(10)) + Digits(Digit(i));
    }
    return Digits(sign) * (value + Digits(kept >= 0 && Digit(kept) >= 5 ? 1 : 0));
  }
};

std::optional<Numeral> ReadNumeral(std::string_view text);
// 12.0 may be read as an integer, but 12.5 is not rounded to one.
bool IsWholeNumeral(std::string_view text);

std::optional<bool> ParseBoolean(std::string_view text);
std::optional<Int128> ParseInteger(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// The unscaled digits, rounded half away from zero.
std::optional<Int128> ParseDecimal(std::string_view text, int scale);
// The smallest decimal type that holds the number exactly, if there is one. It may be wide.
std::optional<LogicalType> DecimalTypeOf(std::string_view text);

// `digits` are unscaled, and have no sign.
std::string DecimalText(bool is_negative, std::string digits, int scale);
std::string DecimalName(const LogicalType& type);

}  // namespace bowstring
