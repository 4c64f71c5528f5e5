// The items of a select list: aliases, and stars with their modifiers.
#include "sql/parser/parser.h"

namespace bowstring::parser {

std::optional<Identifier> Parser::Alias() {
  if (Accept("as")) return AnyWord();
  return AtName() && !AtReturning() ? std::optional(Word()) : std::nullopt;
}

NodePtr Parser::SelectItem() {
  size_t ahead = 0;
  while (At(".", ahead + 1)) ahead += 2;
  if (At("*", ahead)) return Star();
  const size_t first = at_;
  const NodePtr value = Expression();
  const auto alias = Alias();
  return alias ? Make(first, syntax::Alias{*alias}, {value}) : value;
}

NodePtr Parser::Star() {
  const size_t first = at_;
  syntax::Star star;
  if (!At("*")) {
    star.qualifier = DottedName();
    Expect(".");
  }
  Expect("*");
  const auto one_or_more = [&](auto item) {
    return At("(") ? Parenthesized(item) : std::vector(1, item());
  };
  // `SELECT * EXCEPT (SELECT ...)` is a set operation.
  if (At("exclude") || (At("except") && At("(", 1) && !AtQuery(2) && !At("(", 2))) {
    Advance();
    star.except = one_or_more([&] { return DottedName(); });
  }
  star.head = SpanFrom(first);
  NodeList replacements;
  if (Accept("replace")) {
    replacements = one_or_more([&] {
      const size_t item = at_;
      const NodePtr value = Expression();
      Expect("as");
      return Make(item, syntax::Alias{AnyWord()}, {value});
    });
  }
  return Make(first, std::move(star), replacements);
}

}  // namespace bowstring::parser
