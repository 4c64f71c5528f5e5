#include "common/strings.h"

#include <algorithm>
#include <charconv>
#include <ranges>

namespace bowstring {
namespace {

char LowerLetter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::vector<std::string_view> SplitText(std::string_view text, char separator) {
  if (text.empty()) return {text};
  std::vector<std::string_view> pieces;
  for (const auto piece : std::views::split(text, separator))
    pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

std::string AsciiUpper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = LowerLetter(c);
  return lower;
}

bool AsciiEqualsIgnoreCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, LowerLetter, LowerLetter);
}

TextPiece::TextPiece(char character) : text_(digits_, 1), digits_{character} {}

TextPiece::TextPiece(double number) {
  text_ = {digits_, std::to_chars(digits_, std::end(digits_), number).ptr};
}

void TextPiece::SetSigned(int64_t number) {
  text_ = {digits_, std::to_chars(digits_, std::end(digits_), number).ptr};
}

void TextPiece::SetUnsigned(uint64_t number) {
  text_ = {digits_, std::to_chars(digits_, std::end(digits_), number).ptr};
}

std::string ConcatPieces(std::initializer_list<TextPiece> pieces) {
  std::string text;
  for (const TextPiece& piece : pieces) text += piece.text();
  return text;
}

}  // namespace bowstring
