// to_char, which writes a time or a number by a template, as PostgreSQL's does. A template is read
// from left to right, and the longest pattern wins. Anything else is copied.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"
#include "types/physical_type.h"
#include "types/text_cursor.h"

namespace bowstring {

// Takes a pattern, which is given in upper case, and may be written in that or in lower case.
bool TakePattern(TextCursor* format, std::string_view pattern);
// Takes one character, or text in double quotes, where a backslash escapes the next character.
void CopyLiteral(TextCursor* format, std::string* out);
// st, nd, rd or th, for a number that ends in these digits.
std::string OrdinalSuffix(std::string_view digits, bool upper);
// For 1 to 3999, in upper case.
std::string RomanNumeral(int64_t number);

// to_char_numbers.cc. For digits * 10^exponent, and for a float, which is taken as it prints.
Result<std::string> NumberToChar(Int128 digits, int exponent, std::string_view format);
template <typename Float>
Result<std::string> FloatToChar(Float value, std::string_view format);

}  // namespace bowstring
