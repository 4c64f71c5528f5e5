// Operators, with PostgreSQL's precedence.
#include <array>

#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {
namespace {

using syntax::Operator;

struct InfixOperator {
  std::string_view key;
  Precedence precedence;
  // The function that it calls, or the comparison that it makes.
  std::string_view function = {};
  std::optional<CompareOp> comparison = {};
};

constexpr auto kOperators = std::to_array<InfixOperator>({
    {"or", kOr},
    {"and", kAnd},
    {"is", kIs},
    {"isnull", kIs},
    {"notnull", kIs},
    {"=", kCompare, {}, CompareOp::kEqual},
    {"==", kCompare, {}, CompareOp::kEqual},
    {"<>", kCompare, {}, CompareOp::kNotEqual},
    {"!=", kCompare, {}, CompareOp::kNotEqual},
    {"<", kCompare, {}, CompareOp::kLess},
    {"<=", kCompare, {}, CompareOp::kLessEqual},
    {">", kCompare, {}, CompareOp::kGreater},
    {">=", kCompare, {}, CompareOp::kGreaterEqual},
    {"<=>", kCompare, {}, CompareOp::kNotDistinct},
    {"between", kPredicate},
    {"in", kPredicate},
    {"like", kPredicate},
    {"ilike", kPredicate},
    {"rlike", kPredicate},
    {"similar", kPredicate},
    {"glob", kPredicate},
    {"||", kOther, "||"},
    {"&", kOther, "&"},
    {"|", kOther, "|"},
    {"<<", kOther, "<<"},
    {">>", kOther, ">>"},
    {"~", kOther, "regexp_matches"},
    {"!~", kOther, "regexp_matches"},
    {"~*", kOther, "regexp_matches"},
    {"!~*", kOther, "regexp_matches"},
    {"~~", kOther, "like"},
    {"!~~", kOther, "like"},
    {"~~*", kOther, "ilike"},
    {"!~~*", kOther, "ilike"},
    {"~~~", kOther, "glob"},
    {"^@", kOther, "starts_with"},
    {"->", kOther, "json_extract"},
    {"->>", kOther, "json_extract_string"},
    {"@>", kOther, "list_has_all"},
    {"<@", kOther, "list_has_all"},
    {"&&", kOther, "list_has_any"},
    {"<->", kOther, "list_distance"},
    {"+", kSum, "+"},
    {"-", kSum, "-"},
    {"*", kProduct, "*"},
    {"/", kProduct, "/"},
    {"%", kProduct, "%"},
    {"//", kProduct, "//"},
    {"div", kProduct, "//"},
    {"^", kPower, "power"},
    {"**", kPower, "power"},
});

const InfixOperator* FindOperator(std::string_view key) {
  const auto* found = std::ranges::find(kOperators, key, &InfixOperator::key);
  return found != kOperators.end() ? found : nullptr;
}

// Whether the pattern may be meant as the standard's. An underscore counts only if nothing marks
// the pattern as a regular expression, since names are full of them.
bool HasWildcard(std::string_view pattern) {
  const bool is_regular = pattern.find_first_of(".\\") != std::string_view::npos;
  bool in_brackets = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\\') ++i;
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (!in_brackets && (c == '%' || (c == '_' && !is_regular))) return true;
  }
  return false;
}

}  // namespace

NodePtr Parser::Make(size_t first_token, syntax::Node::Payload payload, NodeList args) const {
  return Make(SpanFrom(first_token), std::move(payload), std::move(args));
}

NodePtr Parser::Make(Span span, syntax::Node::Payload payload, NodeList args) {
  NodePtr node = syntax::Make(std::move(payload), std::move(args), span);
  if (const auto* invalid = node->As<syntax::Invalid>()) throw Failure(invalid->status);
  return node;
}

NodePtr Parser::MakeCall(size_t first_token, std::string name, NodeList args) const {
  return Make(first_token, syntax::Call{{std::move(name), SpanFrom(first_token)}}, std::move(args));
}

NodeList Parser::Expressions() {
  return CommaList([&] { return Expression(); });
}

NodePtr Parser::Expression(int least_precedence) {
  const Nesting nesting(*this, &depth_);
  const size_t first = at_;
  NodePtr left = OrHole(first, [&] { return Prefix(); });
  for (;;) {
    const int precedence = PrecedenceAhead();
    if (precedence == kNone || precedence < least_precedence) return left;
    left = OrHole(first, [&] { return Infix(first, std::move(left), precedence); });
  }
}

int Parser::PrecedenceAhead() const {
  if (At("at") && At("time", 1)) return kAtZone;
  const size_t ahead = At("not") ? 1 : 0;
  if (ahead == 1 && At("null", 1)) return kIs;
  const InfixOperator* op = FindOperator(Peek(ahead).key);
  if (op == nullptr || (ahead == 1 && op->precedence != kPredicate)) return kNone;
  // With no pattern after it, GLOB is an alias.
  const Token& next = Peek(ahead + 1);
  const bool ends = next.kind == Token::Kind::kEnd || next.key == "," || next.key == ")" ||
                    (IsReservedWord(next.key) && !AtAny({"null", "case", "cast"}, ahead + 1));
  return op->key == "glob" && ends ? kNone : op->precedence;
}

NodePtr Parser::Prefix() {
  const size_t first = at_;
  if (At("*") && At("columns", 1)) {
    Advance();
    return Make(first, syntax::Unpack{}, {Columns()});
  }
  if (Accept("@")) return MakeCall(first, "abs", {Expression(kSign)});
  if (Accept("not")) return Make(first, Operator::kNot, {Expression(kNot)});
  if (Accept("+"))
    return MakeCall(first, "+", {Make(first, syntax::Literal{Value::Int32(0)}), Expression(kSign)});
  if (Accept("~")) return MakeCall(first, "~", {Expression(kSign)});
  if (!Accept("-")) return Postfix(first, Primary());
  if (Peek().kind == Token::Kind::kNumber && !At("::", 1)) return Number(first, true);
  return MakeCall(first, "-", {Expression(kSign)});
}

NodePtr Parser::Infix(size_t first, NodePtr left, int precedence) {
  if (precedence == kPredicate) return Predicate(first, left);
  if (precedence == kIs) return IsTest(first, left);
  if (AcceptAll({"at", "time"})) {
    Expect("zone");
    return MakeCall(first, "timezone", {Expression(kSign), std::move(left)});
  }
  const InfixOperator& op = *FindOperator(Advance().key);
  if (op.comparison && AtAny({"any", "some", "all"}) && At("(", 1))
    return Quantified(first, left, *op.comparison);
  NodeList args = {std::move(left), Expression(precedence + 1)};
  if (op.comparison) return Make(first, syntax::Comparison{*op.comparison}, std::move(args));
  if (!op.function.empty()) {
    if (op.key == "~*" || op.key == "!~*")
      args.push_back(Make(first, syntax::Literal{Value::String("i")}));
    if (op.key == "<@") std::swap(args[0], args[1]);
    const NodePtr call = MakeCall(first, std::string(op.function), std::move(args));
    return op.key.starts_with('!') ? Make(first, Operator::kNot, {call}) : call;
  }
  while (Accept(op.key)) args.push_back(Expression(precedence + 1));
  return Make(first, precedence == kAnd ? Operator::kAnd : Operator::kOr, std::move(args));
}

NodePtr Parser::Predicate(size_t first, const NodePtr& left) {
  const bool negated = Accept("not");
  NodeList args = {left};
  NodePtr test;
  if (Accept("between")) {
    args.push_back(Expression(kOther));
    Expect("and");
    args.push_back(Expression(kOther));
    test = Make(first, Operator::kBetween, args);
  } else if (!Accept("in")) {
    test = PatternTest(first, left);
  } else if (!At("(")) {
    test = MakeCall(first, "contains", {Expression(kOther), left});
  } else if (AtParenthesizedQuery()) {
    test = Make(first, syntax::Subquery{SubqueryKind::kAny, ParenthesizedQuery()}, args);
  } else {
    Extend(&args, Parenthesized([&] { return Expression(); }));
    test = Make(first, Operator::kIn, args);
  }
  return negated ? Make(first, Operator::kNot, {test}) : test;
}

NodePtr Parser::PatternTest(size_t first, const NodePtr& left) {
  const std::string word = Advance().key;
  if (word == "similar") Expect("to");
  NodeList args = {left, Expression(kOther)};
  if (word == "similar") {
    if (At("escape")) Unsupported("ESCAPE after SIMILAR TO");
    const auto* pattern = args[1]->As<syntax::Literal>();
    if (pattern != nullptr && IsText(pattern->value.type()) && HasWildcard(pattern->value.text())) {
      throw Failure(
          Error(ErrorCode::kInvalidQuery,
                "% and _ are wildcards in the standard's SIMILAR TO, but here it takes "
                "a regular expression")
              .At(args[1]->span)
              .Hint("write .* for any text, . for any character, and [%] or [_] for those")
              .ToStatus());
    }
    return MakeCall(first, "regexp_full_match", args);
  }
  if (Accept("escape")) args.push_back(Expression(kOther));
  return MakeCall(first, word, args);
}

NodePtr Parser::IsTest(size_t first, const NodePtr& left) {
  const std::string word = AcceptAll({"not", "null"}) ? "notnull" : Advance().key;
  const bool negated = word == "notnull" || (word == "is" && Accept("not"));
  Operator test = Operator::kIsNull;
  if (word == "is" && !Accept("null") && !Accept("unknown")) {
    if (AcceptAll({"distinct", "from"})) {
      return Make(first,
                  syntax::Comparison{negated ? CompareOp::kNotDistinct : CompareOp::kDistinct},
                  {left, Expression(kCompare)});
    }
    if (!AtAny({"true", "false"})) Expected("NULL, TRUE, FALSE or DISTINCT FROM");
    test = Advance().key == "true" ? Operator::kIsTrue : Operator::kIsFalse;
  }
  const NodePtr node = Make(first, test, {left});
  return negated ? Make(first, Operator::kNot, {node}) : node;
}

NodePtr Parser::Quantified(size_t first, const NodePtr& left, CompareOp op) {
  const bool all = Advance().key == "all";
  MutableQuery query;
  if (AtParenthesizedQuery()) {
    query = ParenthesizedQuery();
  } else {
    // A list stands for the query of its elements.
    const size_t list_token = at_;
    const NodePtr list = InParentheses();
    // In one list, items such as 0.1 and 2e0 would be rounded to a common type, as IN's are not.
    const auto* call = list->As<syntax::Call>();
    if (call != nullptr && call->name.text == "list_value" && !list->args.empty() &&
        (all ? Negated(op) : op) == CompareOp::kEqual) {
      NodeList args = {left};
      Extend(&args, list->args);
      const NodePtr in = Make(first, Operator::kIn, args);
      return all ? Make(first, Operator::kNot, {in}) : in;
    }
    query = MakeTreeNode<ast::Query>();
    query->body = ast::Select{{.items = {MakeCall(list_token, "unnest", {list})}}};
    query->text = syntax::Label(list);
  }
  const NodePtr any =
      Make(first, syntax::Subquery{SubqueryKind::kAny, query, all ? Negated(op) : op}, {left});
  return all ? Make(first, Operator::kNot, {any}) : any;
}

NodePtr Parser::Postfix(size_t first, NodePtr operand) {
  for (;;) {
    if (Accept("::")) {
      operand = Make(first, syntax::Cast{Type()}, {operand});
    } else if (Accept(".")) {
      Expects(WordRole::Kind::kValue);
      operand =
          At("(", 1) ? Call(false, operand) : Make(first, syntax::Field{AnyWord()}, {operand});
    } else if (Accept("!")) {
      operand = MakeCall(first, "factorial", {operand});
    } else if (Accept("[")) {
      operand = Subscript(first, operand);
    } else if (At("collate")) {
      operand = Make(first, syntax::Cast{.type = Collation(), .is_collate = true}, {operand});
    } else {
      return operand;
    }
  }
}

}  // namespace bowstring::parser
