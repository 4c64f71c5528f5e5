// A slip of one word is repaired if the statement then parses. Otherwise the
// parser recovers on its own.
#include "sql/recovery.h"

#include <array>

#include "common/collections.h"
#include "common/strings.h"
#include "common/suggestions.h"
#include "sql/parse.h"
#include "sql/parser/recovery.h"

namespace bowstring {
namespace {

// Those that give a statement its outline, and are long enough to be known when misspelt.
constexpr auto kOutlineKeywords = std::to_array<std::string_view>(
    {"create", "delete", "from", "group", "having", "insert", "into", "join", "limit", "order",
     "select", "table", "union", "update", "values", "view", "where", "with"});

// Does the statement parse once the word at the error, or the one before, is read as a keyword that
// it resembles? In `SELECT x FORM t`, the error shows only after FORM has become an alias.
std::optional<ParsedStatement> WithKeywordRespelt(std::vector<Token> tokens, Diagnostic error) {
  const auto at = std::ranges::find(tokens, error.span, &Token::span);
  if (at == tokens.end() || error.code != ErrorCode::kSyntaxError) return std::nullopt;
  for (Token& word : std::span(at == tokens.begin() ? at : at - 1, at + 1)) {
    for (const std::string_view keyword : kOutlineKeywords) {
      if (IsReservedWord(word.key) || !Resembles(word, keyword)) continue;
      const std::string written = std::exchange(word.key, keyword);
      Result<ast::Statement> syntax = ParseStatement(tokens);
      word.key = written;
      if (!syntax.ok()) continue;
      const std::string meant = word.text == written ? std::string(keyword) : AsciiUpper(keyword);
      error.hint = "did you mean " + meant + "?";
      error.fixes = {{word.span, meant}};
      return ParsedStatement{std::move(*syntax), {std::move(error)}};
    }
  }
  return std::nullopt;
}

// Does it parse without a word that is there twice, or without one that comes before the statement?
std::optional<ParsedStatement> WithWordDropped(const std::vector<Token>& tokens, Diagnostic error) {
  const auto at = std::ranges::find(tokens, error.span, &Token::span);
  if (at == tokens.end() || error.code != ErrorCode::kSyntaxError) return std::nullopt;
  const auto is_twice = [](const Token& a, const Token& b) {
    return a.kind == Token::Kind::kWord && a.key == b.key;
  };
  const auto surplus =
      at == tokens.begin()
          ? at
          : std::adjacent_find(at - std::min<std::ptrdiff_t>(at - tokens.begin(), 2), at + 1,
                               is_twice);
  if (surplus > at || tokens.size() <= 2) return std::nullopt;
  std::vector<Token> rest(tokens.begin(), surplus);
  rest.insert(rest.end(), surplus + 1, tokens.end());
  Result<ast::Statement> syntax = ParseStatement(std::move(rest));
  if (!syntax.ok()) return std::nullopt;
  syntax->span.begin = tokens[0].span.begin;
  ParsedStatement parsed{std::move(*syntax), {std::move(error)}};
  // In `t t u`, the first two may be a table and its alias after all.
  if (!IsReservedWord(surplus->key)) parsed.damage.doubtful = {{surplus->span.begin, at->span.end}};
  return parsed;
}

ParsedStatement Recover(const std::vector<Token>& tokens, parser::Recovery* recovery) {
  ParsedStatement parsed;
  const Status status = Guarded([&] {
    parsed.syntax = parser::Parser(tokens, recovery).RecoveredStatement();
    return Status::OK();
  });
  parsed.errors = std::move(recovery->errors);
  parsed.damage = std::move(recovery->damage);
  if (const Diagnostic last = Diagnostic::From(status); !status.ok() && parser::IsFatal(last.code))
    parsed.errors.push_back(last);
  return parsed;
}

}  // namespace

bool Resembles(const Token& token, std::string_view keyword) {
  return token.kind == Token::Kind::kWord &&
         !NearestNames(token.key, std::array{std::string(keyword)}).empty();
}

ParsedStatement ParseWithRecovery(const std::vector<Token>& tokens) {
  Result<ast::Statement> sound = ParseStatement(tokens);
  if (sound.ok()) return {std::move(*sound)};
  const Diagnostic first = Diagnostic::From(sound.status());
  if (parser::IsFatal(first.code)) return {.errors = {first}};
  if (auto respelt = WithKeywordRespelt(tokens, first)) return std::move(*respelt);
  if (auto shorter = WithWordDropped(tokens, first)) return std::move(*shorter);

  parser::Recovery recovery(tokens);
  ParsedStatement parsed = Recover(tokens, &recovery);
  // Both modes meet the same fault first, but without recovery its message can be more exact.
  if (parsed.errors.empty() || parser::IsFatal(parsed.errors[0].code))
    parsed.errors.insert(parsed.errors.begin(), first);
  parsed.errors[0] = first;
  return parsed;
}

WordRole RoleOfWord(const std::vector<Token>& tokens, size_t word) {
  parser::Recovery recovery(tokens);
  recovery.word = word;
  Recover(tokens, &recovery);
  return recovery.role;
}

}  // namespace bowstring
