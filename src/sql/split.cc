#include "sql/split.h"

#include <algorithm>
#include <span>

#include "common/identifier.h"
#include "sql/parse.h"

namespace bowstring {
namespace {

using TokenList = std::vector<Token>;

bool IsOneOf(const Token& token, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, token.key) != keys.end();
}

size_t LineBreaksIn(std::string_view text, size_t begin, size_t end) {
  return std::ranges::count(text.substr(begin, end - begin), '\n');
}

// The quote that opens a string or a quoted name, after any prefix such as E. Otherwise 0.
char QuoteOf(std::string_view text, const Token& token) {
  if (token.kind == Token::Kind::kWord || token.span.empty()) return 0;
  const char first = text[token.span.begin];
  if (first == '\'' || first == '"' || first == '`') return first;
  const bool has_prefix = std::isalpha(static_cast<unsigned char>(first)) != 0;
  return has_prefix && text.substr(token.span.begin + 1).starts_with('\'') ? '\'' : 0;
}

// A missing quote turns all later ones inside out, so it is the last that seems to be unclosed. It
// starts on the line where a token of several lines ends, and so on back to the line at fault.
// Leaves the token of that line as the last one.
void RewindToMissingQuote(std::string_view text, std::vector<TokenList>* statements) {
  const Token unclosed = statements->back().back();
  const char quote = QuoteOf(text, unclosed);
  std::pair<size_t, size_t> found(statements->size() - 1, statements->back().size() - 1);
  size_t next = unclosed.span.begin;
  for (auto [statement, index] = found; quote != 0 && (statement > 0 || index > 0);) {
    if (index == 0) index = (*statements)[--statement].size();
    const Token& token = (*statements)[statement][--index];
    if (LineBreaksIn(text, token.span.end, next) > 0) break;
    next = token.span.begin;
    if (LineBreaksIn(text, next, token.span.end) == 0) continue;
    if (QuoteOf(text, token) != quote) break;
    found = {statement, index};
  }
  statements->resize(found.first + 1);
  TokenList& tokens = statements->back();
  tokens.resize(found.second + 1);
  tokens.back() = {unclosed.kind, unclosed.text, "", tokens.back().span};
}

// A quote is taken to end with its line. Comments and dollar quotes often have several, so they go
// on to a semicolon that ends one. Such a semicolon is left to end the statement.
size_t EndOfUnclosed(std::string_view text, const Token& token) {
  const bool is_quote = QuoteOf(text, token) != 0;
  for (size_t start = token.span.begin; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    const size_t last = line.find_last_not_of(" \t\r");
    if (last != std::string_view::npos && line[last] == ';') return start + last;
    if (is_quote) return start + last + 1;
    start = end + 1;
  }
  return text.size();
}

// Empty statements too.
std::vector<TokenList> LexPastUnclosed(std::string_view text) {
  // Each costs a pass over the rest of the text.
  constexpr int kMostUnclosed = 16;
  std::vector<TokenList> statements;
  int unclosed = 0;
  for (size_t position = 0; position < text.size();) {
    statements.push_back(LexStatement(text, &position));
    while (statements.back().size() > 1 && unclosed < kMostUnclosed) {
      TokenList& tokens = statements.back();
      const Token& last = tokens[tokens.size() - 2];
      if (!IsUnclosed(last) || last.span.end != text.size()) break;
      tokens.pop_back();
      RewindToMissingQuote(text, &statements);
      Token& opening = statements.back().back();
      position = EndOfUnclosed(text, opening);
      opening.span.end = static_cast<uint32_t>(position);
      unclosed = position < text.size() ? unclosed + 1 : kMostUnclosed;
      std::ranges::move(LexStatement(text, &position), std::back_inserter(statements.back()));
    }
  }
  return statements;
}

// Finds the lines that start a statement although no semicolon stands before them.
class StatementStarts {
 public:
  StatementStarts(std::string_view text, const TokenList& tokens) : text_(text), tokens_(tokens) {}

  std::vector<size_t> Find() {
    std::vector<size_t> starts;
    for (; at_ + 1 < tokens_.size(); ++at_) {
      if (at_ > first_ && Peek().kind == Token::Kind::kWord && StartsStatement()) {
        starts.push_back(first_ = at_);
        depth_ = 0;
        has_body_ = has_ctes_ = false;
      }
      Pass();
    }
    return starts;
  }

 private:
  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }

  void Pass() {
    if (Peek().kind == Token::Kind::kSymbol) depth_ = std::max(depth_ + NestingOf(Peek()), 0);
    if (depth_ > 0 || Peek().kind != Token::Kind::kWord) return;
    has_ctes_ |= Peek().key == "with";
    has_body_ |= IsOneOf(Peek(), {"select", "values", "set", "delete", "drop", "alter", "to"});
    has_body_ &= !IsOneOf(Peek(), {"union", "intersect", "except"});
  }

  bool StartsStatement() const {
    const Token& last = tokens_[at_ - 1];
    const size_t breaks = LineBreaksIn(text_, last.span.end, Peek().span.begin);
    if (breaks == 0 || IsOneOf(last, {"as", "explain"})) return false;
    if (AtDefinition()) return true;
    if (AtChange()) return has_body_ || !has_ctes_;
    if (!AtQuery() || depth_ > 0 || !(has_body_ || IsTableDefinition())) return false;
    // Without an empty line, it may be a bracket that is missing, or a UNION that needs the CTEs.
    const bool may_end = last.kind == Token::Kind::kSymbol
                             ? NestingOf(last) < 0
                             : !IsReservedWord(last.key) ||
                                   IsOneOf(last, {"asc", "desc", "end", "false", "null", "true"});
    return breaks > 1 || (may_end && !has_ctes_);
  }

  // CREATE TABLE name (column type ...
  bool IsTableDefinition() const {
    const auto head = std::span(tokens_).subspan(first_, std::min<size_t>(at_ - first_, 16));
    const auto stop = std::ranges::find_if(head, [](auto& t) { return IsOneOf(t, {"(", "as"}); });
    return head[0].key == "create" && head.end() - stop > 2 && stop->key == "(" &&
           !IsOneOf(stop[2], {",", ")"});
  }

  bool AtDefinition() const {
    if (Peek().key == "create") return Peek(1).kind == Token::Kind::kWord;
    if (Peek().key == "copy") return Peek(1).key == "(" || IsOneOf(Peek(2), {"to", "from"});
    return IsOneOf(Peek(), {"drop", "alter"}) &&
           IsOneOf(Peek(1), {"table", "view", "schema", "macro"});
  }

  bool AtChange() const {
    if (IsOneOf(Peek(), {"insert", "merge"})) return IsOneOf(Peek(1), {"into", "or"});
    if (Peek().key == "delete") return Peek(1).key == "from";
    if (Peek().key != "update" || Peek(1).key == "set") return false;
    size_t ahead = 2;
    while (Peek(ahead).key == ".") ahead += 2;
    if (Peek(ahead).key == "as") ++ahead;
    return Peek(ahead).key == "set" || Peek(ahead + 1).key == "set";
  }

  bool AtQuery() const {
    if (Peek().key != "with") return Peek().key == "select";
    return Peek(1).key == "recursive" || IsOneOf(Peek(2), {"as", "("});
  }

  std::string_view text_;
  const TokenList& tokens_;
  size_t at_ = 0;
  // The rest are of the current statement, outside its brackets.
  size_t first_ = 0;
  int depth_ = 0;
  bool has_ctes_ = false;
  // Whether a query can no longer be a part of it.
  bool has_body_ = false;
};

}  // namespace

bool IsUnclosed(const Token& token) {
  return token.kind == Token::Kind::kInvalid && token.text.ends_with("is not closed");
}

std::vector<std::vector<Token>> SplitStatements(const std::string& text) {
  std::vector<TokenList> statements;
  for (TokenList& tokens : LexPastUnclosed(text)) {
    if (tokens.size() == 1) continue;
    const std::vector<size_t> starts = StatementStarts(text, tokens).Find();
    if (starts.empty() || ParseStatement(tokens).ok()) {
      statements.push_back(std::move(tokens));
      continue;
    }
    auto first = tokens.begin();
    for (const size_t start : starts) {
      const auto next = tokens.begin() + static_cast<std::ptrdiff_t>(start);
      // This end takes no room, and has the word that follows it.
      const Token end{Token::Kind::kEnd, next->text, "", {next->span.begin, next->span.begin}};
      statements.emplace_back(std::exchange(first, next), next).push_back(end);
    }
    statements.emplace_back(first, tokens.end());
  }
  return statements;
}

std::optional<Diagnostic> MissingSemicolon(const std::vector<Token>& tokens) {
  const Token& end = tokens.back();
  if (!end.span.empty() || end.text.empty()) return std::nullopt;
  return Diagnostic::From(
      Error(ErrorCode::kSyntaxError, "expected the end of the statement, not ", Quoted(end.text))
          .At({end.span.begin, end.span.begin + static_cast<uint32_t>(end.text.size())})
          .Hint("if a statement starts here, end the one before it with a semicolon")
          .ToStatus());
}

}  // namespace bowstring
