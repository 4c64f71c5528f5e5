#include "sql/parser/parser.h"

#include "binder/definitions.h"
#include "common/strings.h"
#include "sql/parse.h"

namespace bowstring {
namespace parser {

Parser::Parser(std::vector<Token> tokens, Recovery* recovery)
    : TokenStream(std::move(tokens), /*allows_invalid=*/recovery != nullptr), recovery_(recovery) {}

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
