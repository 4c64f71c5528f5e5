// The words that cannot be a bare name. The list is short on purpose: every other keyword, such as
// YEAR, VALUE or LEFT in left(s, 2), is told from a name by where it stands.
#include <algorithm>
#include <array>
#include <string_view>

#include "common/identifier.h"

namespace bowstring {
namespace {

constexpr auto kReservedWords = std::to_array<std::string_view>({
    "all",    "and",  "any",      "as",     "asc",   "between", "case",    "cast",      "create",
    "cross",  "desc", "distinct", "else",   "end",   "except",  "false",   "fetch",     "for",
    "from",   "full", "group",    "having", "ilike", "in",      "inner",   "intersect", "into",
    "is",     "join", "lateral",  "left",   "like",  "limit",   "natural", "not",       "null",
    "offset", "on",   "or",       "order",  "outer", "qualify", "right",   "select",    "table",
    "then",   "true", "union",    "using",  "when",  "where",   "window",  "with",
});
static_assert(std::ranges::is_sorted(kReservedWords));

constexpr size_t kLongestWord = std::string_view("intersect").size();

}  // namespace

bool IsReservedWord(std::string_view word) {
  if (word.size() > kLongestWord) return false;
  std::array<char, kLongestWord> lower{};
  std::ranges::transform(word, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return std::ranges::binary_search(kReservedWords, std::string_view(lower.data(), word.size()));
}

}  // namespace bowstring
