// The parser's place among a statement's tokens. It knows nothing of the grammar or of recovery.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/limits.h"
#include "sql/lexer.h"

namespace bowstring::parser {

// A key is a keyword in lower case, or a symbol.
using Keys = std::initializer_list<std::string_view>;

class TokenStream {
 protected:
  // The last token is kEnd.
  TokenStream(std::vector<Token> tokens, bool allows_invalid);

  // How deep the parser is in one kind of nesting.
  struct Depth {
    const SizeLimit& limit;
    size_t levels = 0;
  };

  // Counts levels of nesting for as long as it lives.
  class Nesting {
   public:
    Nesting(const TokenStream& stream, Depth* depth, size_t levels = 1);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { depth_->levels -= levels_; }

   private:
    Depth* depth_;
    size_t levels_;
  };

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& Advance();
  bool At(std::string_view key, size_t ahead = 0) const { return Peek(ahead).key == key; }
  bool AtAny(Keys keys, size_t ahead = 0) const;
  bool AtName(size_t ahead = 0) const;
  bool Accept(std::string_view key);
  bool AcceptAll(Keys sequence);
  std::string String();

  Status Unexpected(std::string_view expected) const;
  [[noreturn]] void Expected(std::string_view what) const;
  [[noreturn]] static void Fail(ErrorCode code, Span span, std::string_view message);
  [[noreturn]] void Unsupported(std::string_view what) const;
  Span SpanFrom(size_t token) const {
    const uint32_t begin = tokens_[token].span.begin;
    return {begin, token < at_ ? tokens_[at_ - 1].span.end : begin};
  }
  std::string TextFrom(size_t token) const;

  std::vector<Token> tokens_;
  // For each opening parenthesis, the token that closes it.
  std::vector<size_t> closers_;
  size_t at_ = 0;
};

}  // namespace bowstring::parser
