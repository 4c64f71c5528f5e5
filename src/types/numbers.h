// Booleans and numbers as text. Spaces round a value are ignored; anything else left over is a
// failure.
#pragma once

#include <optional>
#include <string_view>

#include "types/logical_type.h"

namespace bowstring {

std::optional<bool> ParseBoolean(std::string_view text);
std::optional<Int128> ParseInteger(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// The unscaled digits, rounded half away from zero.
std::optional<Int128> ParseDecimal(std::string_view text, int scale);
// The smallest decimal type that holds the number exactly, if there is one.
std::optional<LogicalType> DecimalTypeOf(std::string_view text);

}  // namespace bowstring
