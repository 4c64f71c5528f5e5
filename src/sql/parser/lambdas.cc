// Lambdas, and the list comprehensions that stand for calls with them.
#include <algorithm>
#include <array>

#include "sql/parser/parser.h"

namespace bowstring::parser {

bool TakesLambda(std::string_view function) {
  const std::string folded = FoldCase(function);
  std::string_view name = folded;
  if (name.starts_with("list_") || name.starts_with("array_"))
    name.remove_prefix(name.find('_') + 1);
  constexpr auto kNames =
      std::to_array<std::string_view>({"transform", "apply", "filter", "reduce"});
  return std::ranges::find(kNames, name) != kNames.end();
}

bool Parser::AtLambda(bool takes_arrow) const {
  if (At("lambda") && AtName(1) && AtAny({":", ","}, 2)) return true;
  if (!takes_arrow) return false;
  return At("(") ? At("->", closers_[at_] + 1 - at_) : AtName() && At("->", 1);
}

NodePtr Parser::Lambda() {
  const size_t first = at_;
  const auto parameter = [&] { return Word("a parameter's name"); };
  syntax::Lambda lambda;
  if (AtName(1) && Accept("lambda")) {
    lambda.parameters = CommaList(parameter);
    Expect(":");
  } else {
    lambda.parameters = At("(") ? Parenthesized(parameter) : Name{parameter()};
    Expect("->");
  }
  NodePtr body = Expression();
  ForgetOperand();
  return Make(first, std::move(lambda), {std::move(body)});
}

// [element FOR x IN list IF condition], from FOR on.
NodePtr Parser::Comprehension(size_t first, const NodePtr& element) {
  ForgetOperand();
  Expect("for");
  const Name parameters = CommaList([&] { return Word("a parameter's name"); });
  Expect("in");
  const NodePtr list = Expression();
  const NodePtr condition = Accept("if") ? Expression() : nullptr;
  Expect("]");
  const auto apply = [&](const char* function, const NodePtr& to, const NodePtr& body) {
    return MakeCall(first, function, {to, Make(first, syntax::Lambda{parameters}, {body})});
  };
  if (condition == nullptr) return apply("list_transform", list, element);
  if (parameters.size() == 1)
    return apply("list_transform", apply("list_filter", list, condition), element);
  // Filtering first would change the positions. `flatten` skips the NULLs.
  const NodePtr kept =
      Make(first, syntax::Operator::kCase,
           {condition, MakeCall(first, "list_value", {element}), Make(first, syntax::Literal{})});
  return MakeCall(first, "flatten", {apply("list_transform", list, kept)});
}

}  // namespace bowstring::parser
