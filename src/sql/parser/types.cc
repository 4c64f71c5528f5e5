// The names of types.
#include <algorithm>
#include <array>
#include <unordered_set>

#include <arrow/type.h>

#include "sql/parser/parser.h"
#include "types/collation.h"
#include "types/enum.h"
#include "types/numbers.h"
#include "types/type_definition.h"
#include "types/type_name.h"

namespace bowstring::parser {
namespace {

constexpr auto kTypeKeywords =
    std::to_array<std::string_view>({"array", "dec", "decimal", "enum", "list", "map", "national",
                                     "null", "numeric", "row", "struct"});
// Other engines have these.
constexpr auto kUnsupportedTypes =
    std::to_array<std::string_view>({"bignum", "bit", "bitstring", "geometry", "timetz", "uhugeint",
                                     "uint128", "union", "variant", "varint"});

// FLOAT(bits) and TIMESTAMP(places) are the smallest types that have so many. Others ignore it.
LogicalType WithPrecision(std::string_view name, const LogicalType& type, int precision) {
  constexpr int kBitsOfReal = 24;
  if (name == "float" && precision <= kBitsOfReal) return LogicalType(TypeId::kReal);
  if (name != "timestamp" && name != "datetime") return type;
  return LogicalType::Timestamp(static_cast<TimeUnit>((std::min(precision, 9) + 2) / 3));
}

}  // namespace

bool IsBuiltInTypeName(std::string_view name) {
  return TypeNamed(name) || std::ranges::count(kTypeKeywords, name) > 0 ||
         std::ranges::count(kUnsupportedTypes, name) > 0;
}

LogicalType Parser::Type() {
  const Nesting nesting(*this, &type_depth_);
  Expects(WordRole::Kind::kType);
  LogicalType type = NamedType();
  if (IsText(type) && At("collate")) type = Collation();
  for (size_t depth = 0;;) {
    // Other brackets are a slice or a subscript of the value that is cast.
    const auto at_brackets = [&] {
      return At("[") && At("]", Peek(1).kind == Token::Kind::kNumber ? 2 : 1);
    };
    if (!Accept("array") && !at_brackets()) return type;
    const Nesting check(*this, &type_depth_, ++depth);
    type = LogicalType::Array(type, at_brackets() ? ArraySize() : 0);
  }
}

LogicalType Parser::Collation() {
  Expect("collate");
  const size_t first = at_;
  std::string name = AnyWord().text;
  while (!At("(", 2) && Accept(".")) name += "." + AnyWord().text;
  if (const auto type = TextCollatedBy(name)) return *type;
  throw Failure(Error(ErrorCode::kNotSupported, "the collation ", Quoted(name), " is not supported")
                    .At(SpanFrom(first))
                    .Hint("use NOCASE, NOACCENT, NFC or BINARY, or several as in NOCASE.NOACCENT")
                    .ToStatus());
}

// [3], or [] for any size, which gives 0.
uint32_t Parser::ArraySize() {
  const size_t first = at_;
  if (AcceptAll({"[", "]"})) return 0;
  Expect("[");
  const int size = TypeArgument();
  Expect("]");
  if (size == 0)
    Fail(ErrorCode::kInvalidArgument, SpanFrom(first), "a fixed size must be at least 1");
  return size;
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

// STRUCT(a INTEGER) or STRUCT<a: INTEGER>, or without names STRUCT(INTEGER, DATE).
LogicalType Parser::StructType() {
  const bool angled = Accept("<");
  if (!angled) Expect("(");
  std::unordered_set<std::string> seen;
  const auto fields = CommaList([&] {
    if (AtAny({",", ")", "(", "[", "with"}, 1)) return LogicalType::Field{"", Type()};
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

// A name that the binder looks up.
LogicalType Parser::UserType() {
  Name name = {AnyWord()};
  // In `x::mood.f()`, the last name is a function's.
  while (!At("(", 2) && Accept(".")) name.push_back(AnyWord());
  if (At("("))
    Fail(ErrorCode::kUnknownType, SpanOf(name),
         "no type that takes arguments is named " + Quoted(name.back().text));
  return TypeToResolve(std::move(name));
}

LogicalType Parser::NamedType() {
  const size_t first = at_;
  if (Peek().kind != Token::Kind::kWord && !AtName()) Expected("a type");
  const std::string name = FoldCase(Peek().text);
  if (!IsBuiltInTypeName(name)) return UserType();
  if (std::ranges::count(kUnsupportedTypes, name) > 0) Unsupported("the type " + AsciiUpper(name));
  // Without quotes it could be a column's constraint.
  if (name == "null" && Peek().kind == Token::Kind::kWord) Expected("a type");
  Advance();
  if (name == "null") return {};
  if (name == "struct" || name == "row") return StructType();
  if (name == "map") return MapType();
  if (name == "enum") return EnumType();
  if (name == "array" || name == "list") {
    const bool angled = !Accept("(");
    if (angled) Expect("<");
    const LogicalType element = Type();
    angled ? CloseAngle() : Expect(")");
    return LogicalType::List(element);
  }
  if (name == "national") {
    if (!AtAny({"char", "character"})) Expected("CHARACTER");
    return NamedType();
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
  AcceptAll({"without", "time", "zone"});
  if (name == "timestamp" && AcceptAll({"with", "time", "zone"}))
    return LogicalType::Timestamp(TimeUnit::MICRO, "UTC");
  if (name == "time" && At("with") && At("time", 1)) Unsupported("the type TIMETZ");
  const LogicalType type = *TypeNamed(name);
  return arguments.size() == 1 ? WithPrecision(name, type, arguments[0]) : type;
}

}  // namespace bowstring::parser
