// The expressions that operators work on: literals, names, and forms that start with a keyword.
#include <limits>

#include <arrow/type.h>

#include "sql/parser/parser.h"
#include "types/calendar.h"
#include "types/numbers.h"

namespace bowstring::parser {

using syntax::Operator;

Result<Value> NumberValue(std::string_view text) {
  if (const auto integer = ParseInteger(text)) {
    if (IfFits<int32_t>(*integer)) return Value::FromInteger(LogicalType::Integer(), *integer);
    if (IfFits<int64_t>(*integer)) return Value::FromInteger(LogicalType::BigInt(), *integer);
  }
  if (text.find_first_of("eE") == std::string_view::npos) {
    const std::optional<LogicalType> type = DecimalTypeOf(text);
    if (type && IsDecimal(*type))
      return Value::FromInteger(*type, *ParseDecimal(text, type->scale()));
    // A constant with many places may be a DOUBLE, as long as that keeps its whole part.
    const size_t point = std::min(text.find('.'), text.size());
    if (point - std::min(text.find_first_not_of("-0"), point) >
        std::numeric_limits<double>::digits10) {
      const Value digits = Value::String(text);
      if (auto huge = CastValue(digits, LogicalType::HugeInt(), {});
          huge.ok() && point == text.size())
        return huge;
      if (type) return CastValue(digits, *type, {});
      return Error(ErrorCode::kOutOfRange, "the number has more than ", kMaxWideDecimalPrecision,
                   " digits")
          .Hint("to round it to a DOUBLE, write e0 after it")
          .ToStatus();
    }
  }
  if (const auto real = ParseDouble(text)) return Value::Double(*real);
  return Error(ErrorCode::kOutOfRange, "the number is out of range for DOUBLE").ToStatus();
}

NodePtr Parser::Number(size_t first, bool negative) {
  const Result<Value> value = NumberValue((negative ? "-" : "") + Advance().text);
  if (!value.ok()) throw Failure(WithSpan(value.status(), SpanFrom(first)));
  return Make(first, syntax::Literal{*value});
}

NodePtr Parser::Parameter() {
  const Token& token = Advance();
  const std::string name =
      token.text.empty() ? std::to_string(++question_marks_) : FoldCase(token.text);
  parameters_.push_back({name, token.span});
  if (question_marks_ > 0 && question_marks_ != std::ssize(parameters_)) {
    Fail(ErrorCode::kSyntaxError, token.span,
         "a statement uses either ? or $ for its parameters, not both");
  }
  return Make(at_ - 1, syntax::Parameter{name});
}

NodePtr Parser::Primary() {
  const size_t first = at_;
  switch (Peek().kind) {
    case Token::Kind::kNumber:
      return Number(first, false);
    case Token::Kind::kParameter:
      return Parameter();
    case Token::Kind::kString:
      return Make(first, syntax::Literal{Value::String(Advance().text)});
    case Token::Kind::kBinary:
      return Make(
          first, syntax::Literal{Value::Of(LogicalType(TypeId::kBlob), StringRef(Advance().text))});
    default:
      break;
  }
  Expects(WordRole::Kind::kValue);
  if (At("(")) return InParentheses();
  if (At("[")) return ListLiteral(first);
  if (At("{")) return StructLiteral();
  if (At("#")) return ColumnPosition();
  if (!At(".", 1)) {
    if (NodePtr form = KeywordForm()) return form;
    if (At("(", 1) && (AtName() || AtAny({"left", "right", "like", "ilike"}))) return Call();
    if (!AtName()) Expected("an expression or a name");
  }
  if (AtStar()) return Star();
  // In a.b.f(), the last part is a function.
  Name name = {At(".", 1) ? AnyWord() : Word()};
  while (At(".") && !At("(", 2)) {
    Advance();
    name.push_back(AnyWord());
  }
  return Make(first, syntax::Column{std::move(name)});
}

// Null if no such form starts here.
NodePtr Parser::KeywordForm() {
  const size_t first = at_;
  if (Accept("null")) return Make(first, syntax::Literal{});
  if (AtAny({"true", "false"}))
    return Make(first, syntax::Literal{Value::Boolean(Advance().key == "true")});
  if (At("case")) return Case();
  if (AtAny({"current_date", "current_timestamp"}) && !At("(", 1))
    return Make(first, syntax::Call{.name = {Peek().key, Advance().span}, .is_bare = true});
  if (At("array") && At("[", 1)) {
    Advance();
    return ListLiteral(first);
  }
  if (At("map") && At("{", 1)) return MapLiteral();
  const Token::Kind next = Peek(1).kind;
  const bool signed_count =
      At("-", 1) && Peek(2).kind == Token::Kind::kNumber && IntervalUnit(Peek(3).key);
  if (At("interval") && (next == Token::Kind::kString || next == Token::Kind::kNumber ||
                         At("(", 1) || signed_count)) {
    return Interval();
  }
  const bool spells_zone =
      AtAny({"timestamp", "time"}) && AtAny({"with", "without"}, 1) && At("time", 2);
  // As in DECIMAL(4, 1) '1.5' and DOUBLE PRECISION '1.5'.
  size_t type_size = At("double") && At("precision", 1) ? 2 : 1;
  if (At("(", 1) && IsBuiltInTypeName(Peek().key)) type_size = closers_[at_ + 1] + 1 - at_;
  const bool names_type = AtName() && Peek(type_size).kind == Token::Kind::kString;
  if (spells_zone || names_type) {
    const LogicalType type = Type();
    const size_t literal = at_;
    return Make(first, syntax::Cast{type},
                {Make(literal, syntax::Literal{Value::String(String())})});
  }
  if (!At("(", 1)) return nullptr;
  if (At("columns")) return Columns();
  if (Accept("unpack")) return Make(first, syntax::Unpack{}, {InParentheses()});
  if (At("array") && AtQuery(2)) {
    Advance();
    return Make(first,
                syntax::Subquery{
                    .kind = SubqueryKind::kScalar, .query = ParenthesizedQuery(), .is_list = true});
  }
  if (Accept("exists"))
    return Make(first, syntax::Subquery{SubqueryKind::kExists, ParenthesizedQuery()});
  if (Accept("row"))
    return Make(first, Operator::kRow, Parenthesized([&] { return Expression(); }));
  if (!AtAny({"cast", "try_cast"})) return nullptr;
  const CastMode mode = Advance().key == "cast" ? CastMode::kStrict : CastMode::kTry;
  Expect("(");
  const NodePtr operand = Expression();
  Expect("as");
  const LogicalType type = Type();
  Expect(")");
  return Make(first, syntax::Cast{type, mode}, {operand});
}

NodePtr Parser::InParentheses() {
  const size_t first = at_;
  if (AtParenthesizedQuery())
    return Make(first, syntax::Subquery{SubqueryKind::kScalar, ParenthesizedQuery()});
  const NodeList items = Parenthesized([&] { return Expression(); });
  const bool is_row =
      items.size() > 1 || tokens_[at_ - 2].key == "," || items[0]->As<syntax::Unpack>() != nullptr;
  return !is_row ? items[0] : Make(first, Operator::kRow, items);
}

NodePtr Parser::ListLiteral(size_t first) {
  Expect("[");
  const NodeList items = At("]") ? NodeList() : Expressions();
  if (items.size() == 1 && At("for")) return Comprehension(first, items[0]);
  Expect("]");
  return MakeCall(first, "list_value", items);
}

NodePtr Parser::StructLiteral() {
  const size_t first = at_;
  Expect("{");
  Name names;
  const NodeList values = CommaList([&] {
    const Span span = Peek().span;
    names.push_back(Peek().kind == Token::Kind::kString ? Identifier{String(), span} : AnyWord());
    Expect(":");
    return Expression();
  });
  Expect("}");
  return Make(first, syntax::Struct{names}, values);
}

NodePtr Parser::MapLiteral() {
  const size_t first = at_;
  Expect("map");
  Expect("{");
  if (Accept("}")) return MakeCall(first, "map", {});
  NodeList keys;
  const NodeList values = CommaList([&] {
    keys.push_back(Expression());
    Expect(":");
    return Expression();
  });
  Expect("}");
  return MakeCall(first, "map",
                  {MakeCall(first, "list_value", keys), MakeCall(first, "list_value", values)});
}

NodePtr Parser::Case() {
  const size_t first = at_;
  Expect("case");
  NodeList args;
  const bool simple = !At("when");
  if (simple) args.push_back(Expression());
  do {
    Expect("when");
    args.push_back(Expression());
    Expect("then");
    args.push_back(Expression());
  } while (At("when"));
  args.push_back(Accept("else") ? Expression() : Make(first, syntax::Literal{}));
  Expect("end");
  return Make(first, simple ? Operator::kSimpleCase : Operator::kCase, args);
}

}  // namespace bowstring::parser
