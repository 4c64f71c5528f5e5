#include "common/display.h"

#include <algorithm>

#include <fmt/format.h>
#include <utf8proc.h>

namespace bowstring {
namespace {

// A byte that starts no character has the code -1.
struct Character {
  explicit Character(std::string_view text) {
    const auto taken =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    bytes = text.substr(0, taken > 0 ? taken : 1);
  }

  int32_t code = -1;
  std::string_view bytes;
};

bool ReordersLine(int32_t code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// Removes what a reader takes for one character, such as a flag, and returns its width.
size_t PopGrapheme(std::string_view* text) {
  constexpr int32_t kEmojiStyle = 0xFE0F;
  int32_t previous = -1, state = 0;
  int width = 0;
  while (!text->empty()) {
    const Character next(*text);
    if (previous >= 0 && utf8proc_grapheme_break_stateful(previous, next.code, &state)) break;
    const bool is_flag = previous >= 0x1F1E6 && previous <= 0x1F1FF;
    width =
        std::max(width, is_flag || next.code == kEmojiStyle ? 2 : utf8proc_charwidth(next.code));
    previous = next.code;
    text->remove_prefix(next.bytes.size());
  }
  return width;
}

}  // namespace

std::string Harmless(std::string_view text, std::string_view kept) {
  std::string safe;
  while (!text.empty()) {
    const Character next(text);
    const bool is_control = next.code < ' ' || (next.code >= 0x7F && next.code < 0xA0);
    if (ReordersLine(next.code))
      safe += fmt::format("\\u{:04X}", next.code);
    else if (!is_control || kept.find(text[0]) != std::string_view::npos)
      safe += next.bytes;
    else if (next.code == '\n' || next.code == '\t')
      safe += next.code == '\n' ? "\\n" : "\\t";
    else
      safe += fmt::format("\\x{:02X}", static_cast<unsigned char>(next.bytes.back()));
    text.remove_prefix(next.bytes.size());
  }
  return safe;
}

size_t DisplayWidth(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; })) return text.size();
  size_t width = 0;
  while (!text.empty()) width += PopGrapheme(&text);
  return width;
}

std::string Shortened(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  std::string_view rest = text;
  size_t kept = 0;
  for (size_t used = 0; (used += PopGrapheme(&rest)) < width;) kept = text.size() - rest.size();
  return std::string(text.substr(0, kept)) + "…";
}

}  // namespace bowstring
