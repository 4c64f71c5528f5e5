// Between offsets in bytes and the protocol's positions.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/source_file.h"

namespace bowstring::lsp {

// What a position's `character` counts.
enum class Encoding : uint8_t { kUtf8, kUtf16 };

// Both count from 0.
struct Position {
  size_t line = 0;
  size_t character = 0;
};

// In bytes. A byte that starts no UTF-8 character counts as one by itself.
size_t CharacterSize(std::string_view text, size_t at);

// A line ends at LF, CRLF or CR.
class LineIndex {
 public:
  LineIndex(TextPtr text, Encoding encoding);

  // A position past the end of its line, or of the text, stands for that end. One within a
  // character stands for the character's start.
  uint32_t OffsetOf(Position position) const;
  Position PositionOf(size_t offset) const;

 private:
  size_t UnitsOf(size_t character_size) const;

  TextPtr text_;
  Encoding encoding_;
  std::vector<uint32_t> line_starts_ = {0};
  // The latest answer of PositionOf, so that many places on one long line take linear time.
  mutable size_t last_offset_ = 0;
  mutable size_t last_character_ = 0;
};

}  // namespace bowstring::lsp
