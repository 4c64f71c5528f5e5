// The items of a select list: aliases, stars with their modifiers, and COLUMNS.
#include "sql/parser/recovery.h"

namespace bowstring::parser {

Identifier Parser::AliasName() {
  if (Peek().kind != Token::Kind::kString || Peek().text.empty()) return AnyWord();
  const Token& token = Advance();
  return {token.text, token.span};
}

std::optional<Identifier> Parser::Alias() {
  if (Accept("as")) return AliasName();
  return AtName() && !AtReturning() ? std::optional(Word()) : std::nullopt;
}

bool Parser::AtStar() const {
  size_t ahead = 0;
  while (At(".", ahead + 1)) ahead += 2;
  return At("*", ahead) && !(At("columns", 1) && At("(", 2));
}

NodePtr Parser::SelectItem() {
  const size_t first = at_;
  if (At(":", 1) && (AtName() || Peek().kind == Token::Kind::kString)) {
    const Identifier name = AliasName();
    Advance();
    return Make(first, syntax::Alias{name}, {Expression()});
  }
  NodePtr value = AtStar() ? MatchingColumns(first, Star()) : Expression();
  if (value->As<syntax::Star>() != nullptr) return value;
  const auto alias = Alias();
  return alias ? Make(first, syntax::Alias{*alias}, {value}) : value;
}

void Parser::SelectItems(syntax::Select* select, bool may_end_with_comma) {
  const size_t before = failures();
  do {
    const size_t first = at_;
    NodePtr item = OrHole(first, [&] { return SelectItem(); });
    // Any name of the query may be meant for the alias that is missing.
    if (failures() > before && tokens_[at_ - 1].key == "as") recovery_->has_lost_table = true;
    if (Synchronize({","}) && item->As<syntax::Star>() == nullptr)
      item = Hole(first, item->As<syntax::Alias>() != nullptr ? item->args : NodeList{item});
    select->items.push_back(std::move(item));
    select->item_spans.push_back(SpanFrom(first));
  } while (Accept(",") && !(may_end_with_comma && AtClauseEnd()));
  if (failures() == before) return;
  Doubt(at_);
  AddUnknownColumns(select);
}

// `* LIKE 'a%'` and the like. Without such a test, the star itself.
NodePtr Parser::MatchingColumns(size_t first, const NodePtr& star) {
  if (!AtAny({"like", "ilike", "glob", "similar"}, At("not") ? 1 : 0)) return star;
  const bool negated = Accept("not");
  const Name parameter = {{"column name"}};
  const NodePtr name = Make(first, syntax::Column{parameter});
  // Only DuckDB has this form, so its pattern is a regular expression without doubt.
  NodePtr test = AcceptAll({"similar", "to"})
                     ? MakeCall(first, "regexp_full_match", {name, Expression(kOther)})
                     : PatternTest(first, name);
  if (negated) test = Make(first, syntax::Operator::kNot, {test});
  return Make(first, syntax::Columns{}, {star, Make(first, syntax::Lambda{parameter}, {test})});
}

NodePtr Parser::Columns() {
  const size_t first = at_;
  Expect("columns");
  Expect("(");
  NodeList args;
  if (AtStar()) {
    const NodePtr star = MatchingColumns(first, Star());
    args = star->As<syntax::Columns>() != nullptr ? star->args : NodeList{star};
  } else {
    args = {Make(first, syntax::Star{}), AtLambda(true) ? Lambda() : Expression()};
  }
  Expect(")");
  return Make(first, syntax::Columns{}, std::move(args));
}

NodePtr Parser::Star() {
  const size_t first = at_;
  syntax::Star star;
  const auto column = [&] {
    Expects(WordRole::Kind::kValue);
    return DottedName();
  };
  if (!At("*")) {
    star.qualifier = column();
    Expect(".");
  }
  Expect("*");
  const auto one_or_more = [&](auto item) {
    return At("(") ? Parenthesized(item) : std::vector(1, item());
  };
  // `SELECT * EXCEPT (SELECT ...)` is a set operation.
  if (At("exclude") || (At("except") && At("(", 1) && !AtQuery(2) && !At("(", 2))) {
    Advance();
    star.except = one_or_more(column);
  }
  star.head = SpanFrom(first);
  NodeList replacements;
  if (Accept("replace")) {
    replacements = one_or_more([&] {
      const size_t item = at_;
      const NodePtr value = Expression();
      Expect("as");
      return Make(item, syntax::Alias{AliasName()}, {value});
    });
  }
  if (Accept("rename")) {
    star.renames = one_or_more([&] {
      const Name name = column();
      Expect("as");
      return std::pair(name, AliasName());
    });
  }
  return Make(first, std::move(star), replacements);
}

}  // namespace bowstring::parser
