#include "sql/parser/parser.h"

#include <arrow/util/string.h>

#include "binder/definitions.h"
#include "common/strings.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"
#include "sql/parse.h"

namespace bowstring {
namespace parser {

Parser::Parser(std::vector<Token> tokens, Recovery* recovery)
    : tokens_(std::move(tokens)),
      closers_(tokens_.size(), tokens_.size() - 1),
      recovery_(recovery) {
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    CountStep();
    if (tokens_[i].kind == Token::Kind::kTooMuch)
      Fail(ErrorCode::kLimitExceeded, tokens_[i].span, tokens_[i].text);
    if (tokens_[i].kind == Token::Kind::kInvalid && recovery == nullptr)
      Fail(ErrorCode::kSyntaxError, tokens_[i].span, tokens_[i].text);
    if (tokens_[i].key == "(") open.push_back(i);
    limits::kNesting.Enforce(open.size(), tokens_[i].span);
    if (tokens_[i].key == ")" && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

Parser::Nesting::Nesting(const Parser& parser, Depth* depth, size_t levels)
    : depth_(depth), levels_(levels) {
  CheckStackDepth();
  // The outermost is not nested in anything.
  depth->limit.Enforce(depth->levels + levels - 1, parser.Peek().span);
  depth->levels += levels;
}

const Token& Parser::Advance() {
  if (Peek().kind == Token::Kind::kEnd) Expected("more");
  return tokens_[at_++];
}

bool Parser::AtAny(Keys keys, size_t ahead) const {
  return std::ranges::find(keys, Peek(ahead).key) != keys.end();
}

bool Parser::AtName(size_t ahead) const {
  const Token& token = Peek(ahead);
  return token.kind == Token::Kind::kQuotedName ||
         (token.kind == Token::Kind::kWord && !IsReservedWord(token.key));
}

bool Parser::Accept(std::string_view key) { return AcceptAll({key}); }

bool Parser::AcceptAll(Keys sequence) {
  size_t ahead = 0;
  for (const std::string_view key : sequence) {
    if (!At(key, ahead++)) return false;
  }
  at_ += ahead;
  return true;
}

void Parser::Expect(std::string_view key) {
  if (Accept(key)) return;
  if (recovery_ == nullptr || (key != ")" && key != "]" && key != "}"))
    Expected(key[0] >= 'a' && key[0] <= 'z' ? AsciiUpper(key) : Quoted(key));
  Close(key);
}

void Parser::ExpectEnd() {
  if (Peek().kind == Token::Kind::kEnd) return;
  ReportMisplaced("the end of the statement");
  SkipRest();
}

void Parser::Fail(ErrorCode code, Span span, std::string_view message) {
  throw Failure(Error(code, message).At(span).ToStatus());
}

void Parser::Unsupported(std::string_view what) const {
  Fail(ErrorCode::kNotSupported, Peek().span, Concat(what, " is not supported"));
}

void Parser::Expected(std::string_view what) const { throw Failure(Unexpected(what)); }

Status Parser::Unexpected(std::string_view expected) const {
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

std::string Parser::TextFrom(size_t token) const {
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

Identifier Parser::Word(std::string_view what) {
  if (!AtName()) Expected(what);
  return AnyWord();
}

Identifier Parser::AnyWord() {
  if (Peek().kind != Token::Kind::kWord && !AtName()) Expected("a name");
  if (recovery_ != nullptr && LacksName()) Expected("a name");
  const Token& token = Advance();
  return {token.text, token.span};
}

std::string Parser::String() {
  if (Peek().kind != Token::Kind::kString) Expected("a string");
  return Advance().text;
}

Name Parser::DottedName() {
  Name name = {At(".", 1) ? AnyWord() : Word()};
  while (At(".") && !At("*", 1)) {
    Advance();
    name.push_back(AnyWord());
  }
  return name;
}

Name Parser::NameList() {
  Name names;
  Expect("(");
  do {
    Expects(WordRole::Kind::kTargetColumn);
    Try([&] { names.push_back(Word("a column name")); });
  } while (Accept(",") ? !AtAny({")", "]", "}"}) : ResumeInBrackets());
  Expect(")");
  return names;
}

}  // namespace parser

Result<ast::Statement> ParseStatement(std::vector<Token> tokens) {
  return Guarded(
      [&]() -> Result<ast::Statement> { return parser::Parser(std::move(tokens)).Statement(); });
}

Result<syntax::NodePtr> ParseSelectItem(std::string_view text) {
  return Guarded([&]() -> Result<syntax::NodePtr> {
    const auto parse = [](std::vector<Token> tokens) {
      parser::Parser parser(std::move(tokens));
      syntax::NodePtr item = parser.SelectItem();
      parser.ExpectEnd();
      return item;
    };
    size_t position = 0;
    std::vector<Token> tokens = LexStatement(text, &position);
    if (!tokens.back().span.empty()) {
      return Error(ErrorCode::kSyntaxError, "an expression cannot hold a semicolon")
          .At(tokens.back().span)
          .ToStatus();
    }
    // With the spans first, for a syntax error to point at.
    parse(tokens);
    for (Token& token : tokens) token.span = {};
    return parse(std::move(tokens));
  });
}

Result<LogicalType> ParseType(std::string_view text, const BindContext& context) {
  ASSIGN_OR_RETURN(const LogicalType written, ParseWrittenType(text));
  return ResolveTypeNames(written, context);
}

Result<LogicalType> ParseWrittenType(std::string_view text) {
  return Guarded([&]() -> Result<LogicalType> {
    size_t position = 0;
    std::vector<Token> tokens = LexStatement(text, &position);
    if (!tokens.back().span.empty())
      return Error(ErrorCode::kSyntaxError, "a type cannot hold a semicolon").ToStatus();
    for (Token& token : tokens) token.span = {};
    parser::Parser parser(std::move(tokens));
    LogicalType type = parser.Type();
    parser.ExpectEnd();
    return type;
  });
}

}  // namespace bowstring
