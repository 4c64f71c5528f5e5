// The line and the column of a byte in a text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace bowstring {

// Both count from 1, and the column in characters.
struct TextPosition {
  static bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

  TextPosition(std::string_view source, size_t byte) {
    const std::string_view before = source.substr(0, byte);
    line = std::ranges::count(before, '\n') + 1;
    line_begin = before.rfind('\n') + 1;
    column = std::ranges::count_if(before.substr(line_begin), StartsCharacter) + 1;
  }

  size_t line;
  size_t column;
  size_t line_begin;
};

}  // namespace bowstring
