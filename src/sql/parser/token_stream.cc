#include "sql/parser/token_stream.h"

#include <arrow/util/string.h>

#include "common/identifier.h"
#include "common/strings.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"

namespace bowstring::parser {

TokenStream::TokenStream(std::vector<Token> tokens, bool allows_invalid)
    : tokens_(std::move(tokens)), closers_(tokens_.size(), tokens_.size() - 1) {
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    CountStep();
    if (tokens_[i].kind == Token::Kind::kTooMuch)
      Fail(ErrorCode::kLimitExceeded, tokens_[i].span, tokens_[i].text);
    if (tokens_[i].kind == Token::Kind::kInvalid && !allows_invalid)
      Fail(ErrorCode::kSyntaxError, tokens_[i].span, tokens_[i].text);
    if (tokens_[i].key == "(") open.push_back(i);
    limits::kNesting.Enforce(open.size(), tokens_[i].span);
    if (tokens_[i].key == ")" && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

TokenStream::Nesting::Nesting(const TokenStream& stream, Depth* depth, size_t levels)
    : depth_(depth), levels_(levels) {
  CheckStackDepth();
  // The outermost is not nested in anything.
  depth->limit.Enforce(depth->levels + levels - 1, stream.Peek().span);
  depth->levels += levels;
}

const Token& TokenStream::Advance() {
  if (Peek().kind == Token::Kind::kEnd) Expected("more");
  return tokens_[at_++];
}

bool TokenStream::AtAny(Keys keys, size_t ahead) const {
  return std::ranges::find(keys, Peek(ahead).key) != keys.end();
}

bool TokenStream::AtName(size_t ahead) const {
  const Token& token = Peek(ahead);
  return token.kind == Token::Kind::kQuotedName ||
         (token.kind == Token::Kind::kWord && !IsReservedWord(token.key));
}

bool TokenStream::Accept(std::string_view key) { return AcceptAll({key}); }

bool TokenStream::AcceptAll(Keys sequence) {
  size_t ahead = 0;
  for (const std::string_view key : sequence) {
    if (!At(key, ahead++)) return false;
  }
  at_ += ahead;
  return true;
}

void TokenStream::Fail(ErrorCode code, Span span, std::string_view message) {
  throw Failure(Error(code, message).At(span).ToStatus());
}

void TokenStream::Unsupported(std::string_view what) const {
  Fail(ErrorCode::kNotSupported, Peek().span, Concat(what, " is not supported"));
}

void TokenStream::Expected(std::string_view what) const { throw Failure(Unexpected(what)); }

Status TokenStream::Unexpected(std::string_view expected) const {
  const Token& token = Peek();
  const bool ended = token.kind == Token::Kind::kEnd;
  Error error(ErrorCode::kSyntaxError, "expected ", expected,
              ended ? " before the statement ends" : ", not " + Quoted(token.text));
  if (expected.ends_with("name") && IsReservedWord(token.key)) {
    error.Hint("to use this keyword as a name, write ", Quoted(token.text))
        .Offer(token.span, Quoted(token.text));
  }
  return error.At(ended && at_ > 0 ? tokens_[at_ - 1].span : token.span).ToStatus();
}

std::string TokenStream::TextFrom(size_t token) const {
  std::string text;
  for (size_t i = token; i < at_; ++i) {
    CountStep();
    const Token& next = tokens_[i];
    const bool reserved = IsReservedWord(next.key) || next.key == "select" || next.key == "by";
    if (i > token) {
      const Token& last = tokens_[i - 1];
      const bool calls =
          next.key == "(" && last.kind == Token::Kind::kWord && !IsReservedWord(last.key);
      if (!calls && last.key != "(" && last.key != "." && next.key != ")" && next.key != "," &&
          next.key != ".")
        text += ' ';
    }
    if (next.kind == Token::Kind::kString)
      text += QuoteString(next.text);
    else if (next.kind == Token::Kind::kQuotedName)
      text += QuoteIfNeeded(next.text);
    else if (next.kind == Token::Kind::kBinary)
      text += "X'" + arrow::HexEncode(next.text) + "'";
    else if (next.kind == Token::Kind::kParameter)
      text += next.text.empty() ? "?" : "$" + next.text;
    else
      text += reserved ? AsciiUpper(next.text) : next.text;
  }
  return text;
}

std::string TokenStream::String() {
  if (Peek().kind != Token::Kind::kString) Expected("a string");
  return Advance().text;
}

}  // namespace bowstring::parser
