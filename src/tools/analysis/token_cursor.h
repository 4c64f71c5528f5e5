// Stepping through a statement's tokens without ever failing.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "common/identifier.h"
#include "sql/lexer.h"

namespace bowstring {

class TokenCursor {
 public:
  using Keys = std::initializer_list<std::string_view>;

  // The last token is kEnd.
  explicit TokenCursor(const std::vector<Token>& tokens) : tokens_(&tokens) {}

  // The last token stands for whatever is outside the statement.
  const Token& Peek(int ahead = 0) const {
    return (*tokens_)[std::min(at_ + static_cast<size_t>(ahead), tokens_->size() - 1)];
  }
  bool AtEnd() const { return at_ + 1 >= tokens_->size(); }
  bool At(std::string_view key, int ahead = 0) const { return Peek(ahead).key == key; }
  bool AtAny(Keys keys, int ahead = 0) const {
    return std::ranges::find(keys, std::string_view(Peek(ahead).key)) != keys.end();
  }
  bool AtString() const { return Peek().kind == Token::Kind::kString; }
  bool AtWord(int ahead = 0) const {
    return Peek(ahead).kind == Token::Kind::kWord || Peek(ahead).kind == Token::Kind::kQuotedName;
  }
  bool AtName(int ahead = 0) const { return AtWord(ahead) && !IsReservedWord(Peek(ahead).key); }

  Identifier Take() {
    const Token& token = Peek();
    Skip();
    return {token.text, token.span};
  }
  void Skip() { at_ += AtEnd() ? 0 : 1; }
  bool Accept(std::string_view key) { return AcceptAll({key}); }
  bool AcceptAny(Keys keys) {
    const bool is_there = AtAny(keys);
    if (is_there) Skip();
    return is_there;
  }
  bool AcceptAll(Keys keys) {
    int ahead = 0;
    if (!std::ranges::all_of(keys, [&](auto key) { return At(key, ahead++); })) return false;
    at_ += keys.size();
    return true;
  }

  // Empty if there is none.
  Name DottedName() {
    Name name;
    if (AtWord()) name.push_back(Take());
    while (!name.empty() && AtWord(1) && Accept(".")) name.push_back(Take());
    return name;
  }

 private:
  const std::vector<Token>* tokens_;
  size_t at_ = 0;
};

}  // namespace bowstring
