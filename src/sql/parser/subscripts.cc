// What stands in square brackets after a value: x[i], x['name'], x[a:b] and x[a:b:step].
#include "sql/parser/parser.h"

namespace bowstring::parser {

// Null if it is left out. Before a step, a minus stands for no end, because `::` is a cast.
NodePtr Parser::SliceBound() {
  if (At("-") && At(":", 1)) Advance();
  return AtAny({":", "]"}) ? nullptr : Expression();
}

NodePtr Parser::Subscript(size_t first, const NodePtr& operand) {
  if (Peek().kind == Token::Kind::kString && At("]", 1)) {
    const Token& field = Advance();
    Advance();
    return Make(first, syntax::Field{{field.text, field.span}}, {operand});
  }
  NodePtr from, to, step;
  if (Accept("::")) {
    step = Expression();
  } else {
    if (!At(":")) from = Expression();
    if (Accept("]")) return MakeCall(first, "list_extract", {operand, from});
    if (!Accept(":")) Expected("\"]\"");
    to = SliceBound();
    if (Accept(":") && !At("]")) step = Expression();
  }
  Expect("]");
  // With a step, which end of the list a missing bound means is known only from the step's sign.
  const auto or_end = [&](const NodePtr& bound, int end) {
    if (bound) return bound;
    return step ? MakeCall(first, "list_value", {})
                : Make(first, syntax::Literal{Value::Int32(end)});
  };
  NodeList args = {operand, or_end(from, 1), or_end(to, -1)};
  if (step) args.push_back(step);
  return MakeCall(first, "list_slice", std::move(args));
}

}  // namespace bowstring::parser
