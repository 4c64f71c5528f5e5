// The numbers of more than 38 digits: HUGEINT, and decimals of up to 76.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "types/rounding.h"

namespace bowstring {

// A wide decimal is held as a string: its unscaled digits in big-endian order with the sign bit
// flipped. Such strings compare as the numbers do, so no operator needs a 256-bit type.
using WideBytes = std::array<char, sizeof(Int256)>;
WideBytes ToWideBytes(const Int256& digits);
// The empty string, which a NULL's slot may hold, is zero.
Int256 FromWideBytes(std::string_view bytes);

// The unscaled digits, rounded half away from zero. Nothing if there are more than 76.
std::optional<Int256> ParseWideDecimal(std::string_view text, int scale);

inline std::optional<Int128> IfFitsInt128(const Int256& value) {
  return ToInt256(ToInt128(value)) == value ? std::optional(ToInt128(value)) : std::nullopt;
}

}  // namespace bowstring
