// Small operations on text.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bowstring {

// One more piece than there are separators.
std::vector<std::string_view> SplitText(std::string_view text, char separator);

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
bool AsciiEqualsIgnoreCase(std::string_view a, std::string_view b);

// One argument of Concat: a text, a character or a number.
class TextPiece {
 public:
  TextPiece(std::string_view text) : text_(text) {}
  TextPiece(const std::string& text) : text_(text) {}
  TextPiece(const char* text) : text_(text) {}
  TextPiece(char character);
  TextPiece(double number);
  template <std::integral T>
  TextPiece(T number) {
    std::is_signed_v<T> ? SetSigned(number) : SetUnsigned(number);
  }
  TextPiece(const TextPiece&) = delete;
  TextPiece& operator=(const TextPiece&) = delete;

  std::string_view text() const { return text_; }

 private:
  void SetSigned(int64_t number);
  void SetUnsigned(uint64_t number);

  std::string_view text_;
  char digits_[32];
};

std::string ConcatPieces(std::initializer_list<TextPiece> pieces);

// Writes its arguments one after another.
template <typename... Parts>
[[gnu::cold]] std::string Concat(const Parts&... parts) {
  return ConcatPieces({parts...});
}

}  // namespace bowstring
