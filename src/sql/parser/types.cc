// The names of types.
#include <map>
#include <unordered_set>

#include <arrow/type.h>

#include "sql/parser/parser.h"
#include "types/enum.h"
#include "types/numbers.h"
#include "types/type_definition.h"

namespace bowstring::parser {

std::optional<LogicalType> TypeOfWord(std::string_view name) { return TypeNamed(name); }

LogicalType Parser::Type() {
  const Nesting nesting(*this, &type_depth_);
  LogicalType type = NamedType();
  for (size_t depth = 0; AcceptAll({"[", "]"});) {
    const Nesting check(*this, &type_depth_, ++depth);
    type = LogicalType::List(type);
  }
  return type;
}

int Parser::TypeArgument() {
  const auto number =
      Peek().kind == Token::Kind::kNumber ? ParseInteger(Peek().text) : std::nullopt;
  if (!number || *number > INT32_MAX) Expected("a whole number");
  Advance();
  return static_cast<int>(*number);
}

// The lexer takes the end of ARRAY<ARRAY<INT>> for a shift.
void Parser::CloseAngle() {
  if (At(">>")) {
    tokens_[at_].key = ">";
  } else {
    Expect(">");
  }
}

// STRUCT(a INTEGER) or STRUCT<a: INTEGER>.
LogicalType Parser::StructType() {
  const bool angled = Accept("<");
  if (!angled) Expect("(");
  std::unordered_set<std::string> seen;
  const auto fields = CommaList([&] {
    const Identifier name = AnyWord();
    if (!seen.insert(name.text).second)
      Fail(ErrorCode::kDuplicateColumn, name.span, "the struct has this field twice");
    Accept(":");
    return LogicalType::Field{name.text, Type()};
  });
  angled ? CloseAngle() : Expect(")");
  return LogicalType::Struct(fields);
}

// MAP(VARCHAR, INTEGER) or MAP<VARCHAR, INTEGER>.
LogicalType Parser::MapType() {
  const bool angled = Accept("<");
  if (!angled) Expect("(");
  LogicalType key = Type();
  Expect(",");
  LogicalType value = Type();
  angled ? CloseAngle() : Expect(")");
  return LogicalType::Map(std::move(key), std::move(value));
}

// ENUM('low', 'high').
LogicalType Parser::EnumType() {
  const size_t first = at_ - 1;
  const std::vector<std::string> given =
      AcceptAll({"(", ")"}) ? std::vector<std::string>() : Parenthesized([&] { return String(); });
  auto labels = EnumLabels::Make({given.begin(), given.end()});
  if (labels == nullptr)
    Fail(ErrorCode::kInvalidArgument, SpanFrom(first), "the ENUM has a label twice");
  return LogicalType::Enum(std::move(labels));
}

LogicalType Parser::NamedType() {
  const size_t first = at_;
  if (Peek().kind != Token::Kind::kWord) Expected("a type");
  const std::string name = Advance().key;
  if (name == "struct") return StructType();
  if (name == "map") return MapType();
  if (name == "enum") return EnumType();
  if (name == "array") {
    Expect("<");
    const LogicalType element = Type();
    CloseAngle();
    return LogicalType::List(element);
  }
  if (!Accept("precision")) Accept("varying");
  const std::vector<int> arguments =
      At("(") ? Parenthesized([&] { return TypeArgument(); }) : std::vector<int>();
  if (name == "decimal" || name == "numeric" || name == "dec") {
    if (arguments.empty()) return LogicalType::Decimal(18, 3);
    const int scale = arguments.size() > 1 ? arguments[1] : 0;
    if (arguments.size() > 2 || arguments[0] < 1 || arguments[0] > kMaxWideDecimalPrecision ||
        scale > arguments[0]) {
      Fail(ErrorCode::kInvalidArgument, SpanFrom(first),
           "a decimal has 1 to 76 digits, and no more places than digits");
    }
    return LogicalType::AnyDecimal(arguments[0], scale);
  }
  const std::optional<LogicalType> found = TypeOfWord(name);
  if (!found)
    Fail(ErrorCode::kUnknownType, SpanFrom(first),
         "no type is named " + Quoted(tokens_[first].text));
  AcceptAll({"without", "time", "zone"});
  if (name == "timestamp" && AcceptAll({"with", "time", "zone"}))
    return LogicalType::Timestamp(TimeUnit::MICRO, "UTC");
  return *found;
}

}  // namespace bowstring::parser
