#include "common/strings.h"

#include <ranges>

namespace bowstring {

std::vector<std::string_view> Split(std::string_view text, char separator) {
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
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace bowstring
