#include "sql/comparisons.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <span>

#include "common/collections.h"
#include "common/identifier.h"
#include "sql/lexer.h"

namespace bowstring {
namespace {

using Tokens = std::span<const Token>;

bool IsComparison(const Token& token) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"=", "==", "<>", "!=", "<", "<=", ">", ">="});
  return std::ranges::find(kKeys, token.key) != kKeys.end();
}

// Where the operand that starts at `at` ends. Read backwards, it is opened by closing brackets.
template <typename Iterator>
Iterator OperandEnd(Iterator at, const Iterator& end, int direction) {
  for (int depth = 0; at != end; ++at) {
    depth += direction * NestingOf(*at);
    const bool divides = at->kind == Token::Kind::kEnd || at->key == "," || IsComparison(*at) ||
                         (IsReservedWord(at->key) && at->key != "cast");
    if (depth < 0 || (depth == 0 && divides)) break;
  }
  return at;
}

std::vector<Token> QualifiersIn(Tokens side) {
  std::vector<Token> found;
  for (size_t i = 0; i + 1 < side.size(); ++i) {
    if (side[i + 1].key == "." && (i == 0 || side[i - 1].key != ".")) found.push_back(side[i]);
  }
  return found;
}

}  // namespace

std::vector<OneSided> OneSidedComparisons(std::string_view statement) {
  size_t start = 0;
  const std::vector<Token> tokens = LexStatement(statement, &start);
  const auto is_same = [](const Token& a, const Token& b) {
    return EqualsIgnoreCase(a.text, b.text);
  };
  std::vector<OneSided> found;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (!IsComparison(*at)) continue;
    const Tokens left(OperandEnd(std::make_reverse_iterator(at), tokens.rend(), -1).base(), at);
    const Tokens right(at + 1, OperandEnd(at + 1, tokens.end(), 1));
    const std::vector<Token> first = QualifiersIn(left), second = QualifiersIn(right);
    const auto is_first = [&](const Token& token) { return is_same(token, first[0]); };
    if (first.empty() || second.empty() || !std::ranges::all_of(first, is_first) ||
        !std::ranges::all_of(second, is_first))
      continue;
    const bool has_equal_sides = std::ranges::equal(left, right, is_same);
    if (has_equal_sides || at->key.starts_with('='))
      found.push_back({has_equal_sides, first[0].text, Map(second, std::mem_fn(&Token::span))});
  }
  return found;
}

}  // namespace bowstring
