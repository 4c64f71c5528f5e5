// The line and the column of a byte in a text.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace bowstring {

// Both count from 1, and the column in characters.
struct TextPosition {
  static bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

  // Each thread remembers places in the last text that it was asked about, so that many findings
  // in one file do not each count from its start.
  static TextPosition Of(const std::shared_ptr<const std::string>& text, size_t byte);

  size_t line = 1;
  size_t column = 1;
  size_t line_begin = 0;
};

}  // namespace bowstring
