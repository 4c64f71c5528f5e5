#include "formats/text/numbers.h"

#include <array>
#include <cmath>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "types/text_cursor.h"

namespace bowstring {
namespace {

// Appends the digits of any further groups of three, and returns their separator.
std::optional<std::string_view> TakeGroups(TextCursor* cursor, char decimal_mark,
                                           std::string* digits) {
  const std::array<std::string_view, 6> separators = {
      decimal_mark == ',' ? "." : ",", " ", "'", "\u00A0", "\u202F", "\u2019"};
  for (const std::string_view separator : separators) {
    if (!cursor->text.starts_with(separator)) continue;
    if (digits->empty() || digits->size() > 3 || digits->starts_with('0')) return std::nullopt;
    while (cursor->Take(separator)) {
      const std::string_view group = cursor->While(IsDigit);
      if (group.size() != 3) return std::nullopt;
      digits->append(group);
    }
    return separator;
  }
  return "";
}

bool HasLeadingZero(std::string_view digits) {
  return digits.size() > 1 && digits[0] == '0' && IsDigit(digits[1]);
}

template <typename T>
std::optional<T> ReadAll(std::string_view text, char decimal_mark = '.') {
  T value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto [end, error] =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace

std::optional<WrittenNumber> ParseWrittenNumber(std::string_view text, char decimal_mark) {
  if (decimal_mark == kUnknownMark && text.find_first_of(".,\n") != std::string_view::npos)
    return std::nullopt;
  TextCursor cursor{text};
  const bool in_brackets = cursor.Take('(');
  const bool has_plus = !in_brackets && cursor.Take('+');
  bool is_negative = in_brackets || (!has_plus && (cursor.Take('-') || cursor.Take("\u2212")));
  WrittenNumber number;
  if (!cursor.text.empty() && cursor.text[0] >= 'A' && !in_brackets && ReadAll<double>(cursor.text))
    return WrittenNumber{std::string(is_negative ? "-" : "").append(cursor.text), true};

  number.plain = cursor.While(IsDigit);
  const auto separator = TakeGroups(&cursor, decimal_mark, &number.plain);
  if (!separator) return std::nullopt;
  const size_t whole_digits = number.plain.size();
  const std::string_view fraction = cursor.Take(decimal_mark) ? cursor.While(IsDigit) : "";
  if (whole_digits + fraction.size() == 0) return std::nullopt;
  if (!fraction.empty()) number.plain.append(".").append(fraction);
  if (cursor.Take('e') || cursor.Take('E')) {
    number.plain += cursor.Sign() < 0 ? "e-" : "e";
    const std::string_view exponent = cursor.While(IsDigit);
    if (exponent.empty()) return std::nullopt;
    number.plain += exponent;
  }
  number.is_real = number.plain.size() > whole_digits;
  if (in_brackets && (fraction.empty() || !cursor.Take(')'))) return std::nullopt;
  if (!is_negative && !fraction.empty()) is_negative = cursor.Take('-');
  if (!cursor.text.empty()) return std::nullopt;
  const bool is_address = separator == "." && whole_digits > 9 && whole_digits <= 12;
  number.may_be_code = !number.is_real && (has_plus || separator == " " || is_address);
  if (is_negative) number.plain.insert(0, "-");
  return number;
}

bool MayBeList(std::string_view text) {
  TextCursor cursor{text};
  do {
    const std::string_view item = cursor.While(IsDigit);
    if (item.empty() || HasLeadingZero(item)) return false;
  } while (cursor.Take(','));
  return cursor.text.empty();
}

std::optional<int64_t> ReadWrittenInteger(std::string_view text, char decimal_mark) {
  if (HasLeadingZero(text.substr(text.starts_with('-') ? 1 : 0))) return std::nullopt;
  if (const auto plain = ReadAll<int64_t>(text)) return plain;
  const auto number = ParseWrittenNumber(text, decimal_mark);
  if (!number || number->may_be_code) return std::nullopt;
  return ReadAll<int64_t>(number->plain);
}

std::optional<double> ReadWrittenDouble(std::string_view text, char decimal_mark) {
  constexpr double kFirstInexact = 0x1p53;
  if (HasLeadingZero(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0)))
    return std::nullopt;
  std::optional<double> value = ReadAll<double>(text, decimal_mark);
  if (!value) {
    const auto number = ParseWrittenNumber(text, decimal_mark);
    value = number ? ReadAll<double>(number->plain) : std::nullopt;
  }
  const bool loses_digits = value && std::abs(*value) >= kFirstInexact && std::isfinite(*value) &&
                            text.find_first_of("eE") == std::string_view::npos &&
                            text != fmt::format("{:.1f}", *value);
  return loses_digits ? std::nullopt : value;
}

}  // namespace bowstring
