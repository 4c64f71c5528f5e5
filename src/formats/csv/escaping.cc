#include "formats/csv/escaping.h"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "types/text_cursor.h"

namespace bowstring {
namespace {

// A lone dash, a signed number or a phone number. None can name a cell or a function.
bool IsHarmless(std::string_view text) {
  static const RE2 number(R"(-|[+-](\d[\d,.]*|\.\d+)([eE][+-]?\d+)?%?)");
  static const RE2 phone(R"(\+[ (]*(\d[ ()./-]*){7,17})");
  return RE2::FullMatch(text, number) || RE2::FullMatch(text, phone);
}

}  // namespace

bool NeedsQuotes(std::string_view text, char delimiter) {
  // Any delimiter that a reader might guess counts.
  static constexpr auto kIsSpecial = [] {
    std::array<bool, 256> table{};
    for (const unsigned char c : std::string_view("\"\n\r,;\t|")) table[c] = true;
    return table;
  }();
  const auto is_special = [&](char c) {
    return kIsSpecial[static_cast<unsigned char>(c)] || c == delimiter;
  };
  // At the start, these may be taken for a quote, a comment or a byte order mark.
  return text.empty() || text[0] == '\'' || text[0] == '#' || text.starts_with("\uFEFF") ||
         text[0] == ' ' || text.back() == ' ' || std::ranges::any_of(text, is_special);
}

bool NeedsFormulaEscape(std::string_view text) {
  if (text.empty() || (text[0] > '@' && text[0] <= 'z')) return false;
  TextCursor cursor{text};
  cursor.While([](char c) { return c == '\''; });
  if (cursor.Take('\t') || cursor.Take('\r')) return true;
  // Some spreadsheets trim a cell first, and some take full-width signs for plain ones.
  cursor.While([](char c) { return static_cast<unsigned char>(c) <= ' '; });
  const std::string_view rest = cursor.text;
  if (rest.starts_with('+') || rest.starts_with('-')) return !IsHarmless(Trim(rest));
  return rest.starts_with('=') || rest.starts_with('@') || rest.starts_with("\uFF1D") ||
         rest.starts_with("\uFF0B") || rest.starts_with("\uFF0D") || rest.starts_with("\uFF20");
}

}  // namespace bowstring
