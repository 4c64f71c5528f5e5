// Small operations on ASCII text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bowstring {

// One more piece than there are separators.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Without the spaces, tabs and line breaks at its ends.
inline std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(kSpaces) + 1 - first);
}

// For keywords. Names are compared by FoldCase.
std::string AsciiUpper(std::string_view text);
std::string AsciiLower(std::string_view text);

}  // namespace bowstring
