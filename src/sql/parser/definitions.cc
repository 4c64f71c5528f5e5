// The statements about macros, types, variables and prepared statements.
#include <memory>
#include <set>
#include <utility>

#include "sql/parser/parser.h"

namespace bowstring::parser {

std::optional<Parser::StatementNode> Parser::DefinitionStatement() {
  const size_t first = at_;
  if (Accept("create")) {
    auto on_conflict =
        AcceptAll({"or", "replace"}) ? ast::OnConflict::kReplace : ast::OnConflict::kFail;
    if (!Accept("temporary")) Accept("temp");
    const bool is_type = Accept("type");
    if (is_type || Accept("macro") || Accept("function")) {
      if (on_conflict == ast::OnConflict::kFail && AcceptAll({"if", "not", "exists"}))
        on_conflict = ast::OnConflict::kIgnore;
      if (is_type) return CreateType(on_conflict);
      return CreateMacro(on_conflict);
    }
    at_ = first;
  }
  if (At("drop") && AtAny({"macro", "function", "type"}, 1)) return DropDefinition();
  if (AtAny({"set", "reset"}) && At("variable", 1) && AtName(2) && !At("to", 2)) {
    const bool resets = Advance().key == "reset";
    Advance();
    const Identifier name = Word();
    if (!resets && !Accept("to")) Expect("=");
    return ast::SetVariable{name, resets ? nullptr : Expression()};
  }
  if (AcceptAll({"show", "functions"})) {
    return ast::ShowFunctions{Accept("like") || Accept("ilike") ? std::optional(String())
                                                                : std::nullopt};
  }
  if (Accept("prepare")) return Prepare();
  if (Accept("execute")) return ExecutePrepared();
  if (!Accept("deallocate")) return std::nullopt;
  if (AtName(1)) Accept("prepare");
  return ast::Prepare{Word()};
}

Parser Parser::RestWithoutSpans() const {
  std::vector<Token> rest(tokens_.begin() + static_cast<std::ptrdiff_t>(at_), tokens_.end());
  for (Token& token : rest) token.span = {};
  return Parser(std::move(rest));
}

ast::CreateMacro Parser::CreateMacro(ast::OnConflict on_conflict) {
  ast::CreateMacro create{DottedName(), on_conflict};
  if (recovery_ != nullptr) {
    // It will not be created.
    create.kept = create.written = CommaList([&] { return MacroOverload(); });
    return create;
  }
  Parser again = RestWithoutSpans();
  create.written = CommaList([&] { return MacroOverload(); });
  for (const ast::MacroOverload& overload : create.written) {
    if ((overload.query == nullptr) == (create.written[0].query == nullptr)) continue;
    Fail(ErrorCode::kInvalidQuery, SpanOf(create.name),
         "the overloads of a macro are all scalar or all tables");
  }
  if (!parameters_.empty()) {
    Fail(ErrorCode::kInvalidQuery, parameters_[0].span,
         "a macro cannot hold a parameter of the statement");
  }
  create.kept = again.CommaList([&] { return again.MacroOverload(); });
  return create;
}

ast::MacroOverload Parser::MacroOverload() {
  const size_t first = at_;
  ast::MacroOverload overload;
  std::set<std::string> seen;
  bool has_defaults = false;
  const auto parameter = [&] {
    ast::MacroParameter own{Word("a parameter's name")};
    if (!seen.insert(FoldCase(own.name.text)).second)
      Fail(ErrorCode::kDuplicateAlias, own.name.span, "the macro has this parameter twice");
    if (!AtAny({",", ")", ":=", "=>"})) own.type = Type();
    if (Accept(":=") || Accept("=>")) own.default_value = Expression();
    if (std::exchange(has_defaults, own.default_value != nullptr) && !has_defaults) {
      Fail(ErrorCode::kInvalidQuery, own.name.span,
           "a parameter without a default cannot follow one that has a default");
    }
    return own;
  };
  const size_t before = failures();
  if (!AcceptAll({"(", ")"})) Try([&] { overload.parameters = Parenthesized(parameter); });
  if (failures() > before) {
    SkipTo({"as"});
    Doubt(first);
  }
  overload.parameters_text = TextFrom(first);
  Assume("as");
  const size_t body = at_;
  if (Accept("table")) {
    overload.query = Query();
  } else {
    overload.expression = Expression();
  }
  overload.body_text = TextFrom(body);
  overload.tokens = at_ - first;
  return overload;
}

ast::CreateType Parser::CreateType(ast::OnConflict on_conflict) {
  ast::CreateType create{DottedName(), on_conflict};
  if (IsBuiltInTypeName(FoldCase(create.name.back().text))) {
    Fail(ErrorCode::kAlreadyExists, SpanOf(create.name),
         Quoted(create.name.back().text) + " is the name of a built-in type");
  }
  Expect("as");
  if (At("enum") && At("(", 1) && (AtQuery(2) || At("(", 2))) {
    Advance();
    create.labels = ParenthesizedQuery();
  } else {
    create.type = Type();
  }
  return create;
}

ast::DropDefinition Parser::DropDefinition() {
  using enum ast::DefinitionKind;
  Expect("drop");
  ast::DropDefinition drop{Advance().key == "type" ? kType : kMacro};
  if (drop.kind == kMacro && Accept("table")) drop.kind = kTableMacro;
  drop.if_exists = AcceptAll({"if", "exists"});
  drop.names = CommaList([&] { return DottedName(); });
  // Nothing is dropped with it, and nothing keeps it from being dropped.
  if (!Accept("restrict")) Accept("cascade");
  return drop;
}

ast::Prepare Parser::Prepare() {
  ast::Prepare prepare{Word()};
  if (At("(")) Unsupported("a list of types, unlike a cast of each parameter,");
  Expect("as");
  if (AtAny({"prepare", "execute", "deallocate", "create"}))
    Expected("a query or a statement that changes rows");
  std::optional<Parser> again;
  if (recovery_ == nullptr) again.emplace(RestWithoutSpans());
  // This takes the parameters with it, as they are not the PREPARE statement's own.
  prepare.written = std::make_shared<const ast::Statement>(Statement());
  parameters_.clear();
  prepare.kept = std::make_shared<const ast::Statement>(
      again ? again->Statement()
            : ast::Statement{ast::QueryStatement{UnknownQuery()}, prepare.written->parameters});
  return prepare;
}

ast::ExecutePrepared Parser::ExecutePrepared() {
  ast::ExecutePrepared execute{Word()};
  if (!At("(") || AcceptAll({"(", ")"})) return execute;
  size_t positional = 0;
  execute.arguments = Parenthesized([&] {
    const bool is_named = AtAny({":=", "=>"}, 1);
    std::string name = is_named ? FoldCase(AnyWord().text) : std::to_string(++positional);
    if (is_named) Advance();
    return std::pair(std::move(name), Expression());
  });
  return execute;
}

bool Parser::AtQualifiedCall() const {
  size_t ahead = 0;
  while (At(".", ahead + 1)) ahead += 2;
  return ahead > 0 && At("(", ahead + 1);
}

NodePtr Parser::QualifiedCall(bool in_from) {
  const size_t first = at_;
  Name qualifier;
  do qualifier.push_back(AnyWord());
  while (Accept(".") && !At("(", 1));
  const Span span = SpanOf(qualifier);
  const NodePtr plain = Call(in_from);
  syntax::Call call = *plain->As<syntax::Call>();
  call.is_chained = true;
  if (!call.argument_names.empty()) call.argument_names.emplace(call.argument_names.begin());
  NodeList args = plain->args;
  args.insert(args.begin(), syntax::Make(syntax::Column{std::move(qualifier)}, {}, span));
  return Make(first, std::move(call), std::move(args));
}

}  // namespace bowstring::parser
