// What takes Unicode's tables to know about text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"

namespace bowstring {

// -1 if the text starts with no well-formed character.
int32_t FirstCodePoint(std::string_view text);
Result<std::string> CharacterOf(int64_t code);

std::string InUpperCase(std::string_view text);
std::string InLowerCase(std::string_view text);
std::string Capitalized(std::string_view text);

Result<std::string> Composed(std::string_view text);
Result<std::string> WithoutAccents(std::string_view text);

// The bytes of the first grapheme cluster of a text that is not empty.
size_t FirstGraphemeSize(std::string_view text);

Result<std::string_view> AsUtf8(std::string_view bytes);
// With `replacement` for each byte that is part of no well-formed character.
std::string WithBadBytesAs(std::string_view bytes, std::string_view replacement);

}  // namespace bowstring
