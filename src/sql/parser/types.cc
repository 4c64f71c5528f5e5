// The names of types.
#include <map>
#include <unordered_set>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "types/numbers.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {
namespace {

const std::map<std::string_view, TypePtr>& PlainTypes() {
  static const auto types = [] {
    std::map<std::string_view, TypePtr> by_name;
    for (const auto& [names, type] : std::initializer_list<std::pair<std::string_view, TypePtr>>{
             {"boolean bool", arrow::boolean()},
             {"tinyint int1 byte", arrow::int8()},
             {"smallint int2 short", arrow::int16()},
             {"integer int int4", arrow::int32()},
             {"bigint int8 long", arrow::int64()},
             {"hugeint", DecimalType(kMaxDecimalPrecision, 0)},
             {"utinyint", arrow::uint8()},
             {"usmallint", arrow::uint16()},
             {"uinteger", arrow::uint32()},
             {"ubigint", arrow::uint64()},
             {"real float4", arrow::float32()},
             {"double float8 float", arrow::float64()},
             {"varchar text string char character nvarchar", arrow::utf8()},
             {"blob bytea binary varbinary", arrow::binary()},
             {"date", arrow::date32()},
             {"time", TimeType()},
             {"timestamp datetime timestamp_ntz timestamp_us", TimestampType()},
             {"timestamptz timestamp_ltz", TimestampType("UTC")},
             {"timestamp_s", arrow::timestamp(arrow::TimeUnit::SECOND)},
             {"timestamp_ms", arrow::timestamp(arrow::TimeUnit::MILLI)},
             {"timestamp_ns", arrow::timestamp(arrow::TimeUnit::NANO)},
             {"interval", IntervalType()}}) {
      for (const std::string_view name : arrow::internal::SplitString(names, ' '))
        by_name.emplace(name, type);
    }
    return by_name;
  }();
  return types;
}

}  // namespace

TypePtr Parser::Type() {
  const Nesting nesting(*this, &type_depth_);
  TypePtr type = NamedType();
  for (size_t depth = 0; AcceptAll({"[", "]"});) {
    const Nesting check(*this, &type_depth_, ++depth);
    type = arrow::list(type);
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
TypePtr Parser::StructType() {
  const bool angled = Accept("<");
  if (!angled) Expect("(");
  std::unordered_set<std::string> seen;
  const auto fields = CommaList([&] {
    const Identifier name = AnyWord();
    if (!seen.insert(name.text).second)
      Fail(ErrorCode::kDuplicateColumn, name.span, "the struct has this field twice");
    Accept(":");
    return arrow::field(name.text, Type());
  });
  angled ? CloseAngle() : Expect(")");
  return arrow::struct_(fields);
}

TypePtr Parser::NamedType() {
  const size_t first = at_;
  if (Peek().kind != Token::Kind::kWord) Expected("a type");
  const std::string name = Advance().key;
  if (name == "struct") return StructType();
  if (name == "array") {
    Expect("<");
    const TypePtr element = Type();
    CloseAngle();
    return arrow::list(element);
  }
  if (!Accept("precision")) Accept("varying");
  const std::vector<int> arguments =
      At("(") ? Parenthesized([&] { return TypeArgument(); }) : std::vector<int>();
  if (name == "decimal" || name == "numeric" || name == "dec") {
    if (arguments.empty()) return DecimalType(18, 3);
    const int scale = arguments.size() > 1 ? arguments[1] : 0;
    if (arguments.size() > 2 || arguments[0] < 1 || arguments[0] > kMaxDecimalPrecision ||
        scale > arguments[0]) {
      Fail(ErrorCode::kInvalidArgument, SpanFrom(first),
           "a decimal has 1 to 38 digits, and no more places than digits");
    }
    return DecimalType(arguments[0], scale);
  }
  const auto found = PlainTypes().find(name);
  if (found == PlainTypes().end())
    Fail(ErrorCode::kUnknownType, SpanFrom(first),
         "no type is named " + Quoted(tokens_[first].text));
  AcceptAll({"without", "time", "zone"});
  if (name == "timestamp" && AcceptAll({"with", "time", "zone"})) return TimestampType("UTC");
  return found->second;
}

}  // namespace bowstring::parser
