#include "statements/division_warnings.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "binder/advice/rewrites.h"
#include "common/suggestions.h"
#include "sql/lexer.h"

namespace bowstring {
namespace {

// One division, and its operator.
struct WrittenDivision {
  Span whole;
  Span slash;
};

constexpr std::string_view kDropsFraction = "`/` on integers drops the fraction, so 7 / 2 is 3";

Diagnostic WarningForCall(const NameTrace::Division& division) {
  return Diagnostic::From(
      Error(ErrorCode::kIntegerDivision, "macro ", division.macro, " divides integers here")
          .At(division.span)
          .Detail(kDropsFraction)
          .Hint("in its body, write fdiv(a, b) to keep the fraction, or a // b to drop it")
          .ToStatus());
}

// The divisions are written alike, and are mended together, as one may be a key of GROUP BY.
Diagnostic WarningFor(const std::vector<WrittenDivision>& alike, const std::string& source) {
  Error warning(ErrorCode::kIntegerDivision, "integers are divided");
  warning.At(alike[0].whole).Detail(kDropsFraction);
  std::vector<Fix> keep, drop;
  for (const auto& [whole, slash] : alike) {
    if (whole != alike[0].whole) warning.AlsoAt(whole, "and here");
    // As in `SELECT(a)/b`, where the new word would run into the old.
    const bool follows_word =
        whole.begin > 0 && std::isalnum(static_cast<unsigned char>(source[whole.begin - 1])) != 0;
    std::string left = TextAt(source, {whole.begin, slash.begin});
    // A line break may end a comment, so only spaces go.
    left.erase(left.find_last_not_of(' ') + 1);
    keep.push_back({whole, Concat(follows_word ? " " : "", "fdiv(", left, ", ",
                                  Trim(TextAt(source, {slash.end, whole.end})), ")")});
    drop.push_back({slash, "//"});
  }
  return Diagnostic::From(WithFixes(
      warning.ToStatus(), {Merged(source, std::move(keep), "write fdiv(a, b) to keep the fraction"),
                           Merged(source, std::move(drop), "write a // b to drop it on purpose")}));
}

}  // namespace

void WarnOfDivisions(const std::shared_ptr<const std::string>& source, Span statement,
                     StatementFixes* fixes, NameTrace* trace) {
  if (trace->divisions.empty()) return;
  size_t position = statement.begin;
  const std::vector<Token> tokens =
      LexStatement(std::string_view(*source).substr(0, statement.end), &position);
  const auto token_at = [&](uint32_t place) {
    return std::ranges::lower_bound(tokens, place, {}, [](const Token& t) { return t.span.begin; });
  };
  std::ranges::stable_sort(trace->divisions, {}, [](const auto& own) { return own.span.begin; });
  // An expression can be bound twice.
  std::set<std::pair<uint32_t, uint32_t>> seen;
  std::map<std::string, std::vector<WrittenDivision>> by_tokens;
  for (const NameTrace::Division& division : trace->divisions) {
    const Span span = division.span;
    if (span.empty() || !seen.emplace(span.begin, span.end).second) continue;
    if (!division.macro.empty()) {
      trace->warnings.push_back(WarningForCall(division));
      continue;
    }
    // Only brackets stand between the left operand and the operator.
    const auto slash =
        std::ranges::find(token_at(division.left_end), tokens.end(), "/", &Token::key);
    if (slash == tokens.end() || slash->span.end > span.end) continue;
    std::string key;
    for (auto token = token_at(span.begin); token != token_at(span.end); ++token)
      key += FoldCase(token->text) + ' ';
    by_tokens[key].push_back({span, slash->span});
  }
  for (const auto& [key, alike] : by_tokens)
    fixes->Verify(&trace->warnings.emplace_back(WarningFor(alike, *source)));
  for (Diagnostic& warning : trace->warnings) warning.source = source;
}

}  // namespace bowstring
