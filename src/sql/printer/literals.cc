#include "sql/printer/literals.h"

#include <arrow/type.h>

#include "binder/binder.h"
#include "binder/definitions.h"
#include "common/collections.h"
#include "sql/parse.h"
#include "sql/parser/parser.h"
#include "sql/printer/conversions.h"
#include "sql/printer/printer.h"
#include "types/type_name.h"
#include "vector/take.h"

namespace bowstring::printer {
namespace {

using syntax::NodePtr;

NodePtr Plain(const Value& value) { return syntax::Make(syntax::Literal{value}); }

// What the type's name means in a query, if anything.
std::optional<LogicalType> AsNamed(const LogicalType& type, const BindContext& context) {
  const Result<LogicalType> named = ParseType(ExactName(type));
  return named.ok() ? std::optional(InSessionZone(*named, context)) : std::nullopt;
}

bool ConvertsTo(const Value& from, const Value& to, const BindContext& context) {
  const Result<Value> converted = CastValue(from, to.type(), context);
  return converted.ok() && converted->IsIdenticalTo(to);
}

// The value of a number as it is written, if that has digits.
std::optional<Value> ReadNumber(std::string_view text) {
  if (text.find_first_of("IN") != std::string_view::npos) return std::nullopt;
  const Result<Value> number = parser::NumberValue(text);
  return number.ok() ? std::optional(*number) : std::nullopt;
}

NodePtr ListSyntax(const Value& value, const BindContext& context) {
  const ListRef list = value.As<ListRef>();
  const LogicalType& type = value.type().element();
  if (list.size == 0) {
    NodePtr empty = BuiltInCall("list_value", {}, context);
    return IsNull(type) ? empty : CastSyntax(empty, value.type(), context);
  }
  std::vector<ExprPtr> elements;
  for (size_t i = 0; i < list.size; ++i)
    elements.push_back(
        MakeLiteral(Value::FromRow(type, value.vector().children()[0], list.offset + i)));
  const auto write = [&](const ExprPtr& e) { return LiteralSyntax(*LiteralOf(e), context); };
  return BuiltInCall(value.type().array_size() > 0 ? "array_value" : "list_value",
                     Map(AsCombined(elements, context), write), context);
}

NodePtr MapSyntax(const Value& value, const BindContext& context) {
  const auto list_of = [&](int field) {
    const Vector elements = Flatten(FieldOf(value.vector().children()[0], field));
    const LogicalType type = LogicalType::List(value.type().element().field(field).type);
    return ListSyntax(Value::FromRow(type, Vector::List(value.vector(), elements), 0), context);
  };
  return BuiltInCall("map", {list_of(0), list_of(1)}, context);
}

NodePtr NumberSyntax(const Value& value, const BindContext& context) {
  const std::string text = ValueText(value);
  const std::optional<Value> number = ReadNumber(text);
  if (number && number->IsIdenticalTo(value)) return Plain(value);
  const bool is_exact = number && ConvertsTo(*number, value, context);
  return CastSyntax(Plain(is_exact ? *number : Value::String(text)), value.type(), context);
}

// A time whose unit or zone has no name in SQL is written in that of its type's name.
NodePtr FromText(const Value& value, const BindContext& context) {
  const Value text = Value::String(ValueText(value));
  const auto type = AsNamed(value.type(), context);
  const Result<Value> read = type ? CastValue(text, *type, context) : Status::Invalid("");
  if (!read.ok() || !ConvertsTo(*read, value, context))
    Refuse("a value of type " + value.type().ToArrow()->ToString(),
           "no constant gives " + ValueText(value));
  const bool has_keyword = type->id() == TypeId::kDate || *type == LogicalType::Time() ||
                           type->id() == TypeId::kInterval ||
                           (IsTimestamp(*type) && type->ticks_per_second() >= 1'000'000);
  return has_keyword ? Plain(*read) : CastSyntax(Plain(text), *type, context);
}

// A type's name stands for the session's zone, but wall_clock and its kin read the type's own.
NodePtr InZoneOf(const LogicalType& type, NodePtr constant, const BindContext& context) {
  if (!HasTimeZone(type) || type.zone() == context.time_zone) return constant;
  return BuiltInCall("with_time_zone", {std::move(constant), Plain(Value::String(type.zone()))},
                     context);
}

}  // namespace

void Refuse(const std::string& what, const std::string& why, const std::string& hint) {
  throw Failure(Error(ErrorCode::kNotSupported, what, " cannot be written as SQL")
                    .Detail(why)
                    .Hint(hint)
                    .ToStatus());
}

bool HasSqlName(const LogicalType& type, const BindContext& context) {
  return AsNamed(type, context) == type;
}

NodePtr CastSyntax(NodePtr operand, const LogicalType& type, const BindContext& context,
                   CastMode mode) {
  if (!HasSqlName(type, context))
    Refuse("a conversion to " + type.ToArrow()->ToString(), "no SQL type is just that");
  return syntax::Make(syntax::Cast{type, mode}, {std::move(operand)});
}

bool IsHiddenByMacro(const std::string& name, const BindContext& context) {
  return FindDefinition(ast::DefinitionKind::kMacro, Name{{name}}, context) != nullptr;
}

NodePtr BuiltInCall(const std::string& name, syntax::NodeList arguments,
                    const BindContext& context) {
  if (context.FindUserFunction(name) || IsHiddenByMacro(name, context))
    Refuse("the built-in " + name, "a function of the session has that name");
  return syntax::Make(syntax::Call{{name}}, std::move(arguments));
}

NodePtr StructSyntax(const LogicalType& type, syntax::NodeList fields) {
  const auto name_of = [](const auto& field) { return Identifier{field.name}; };
  return syntax::Make(syntax::Struct{Map(type.fields(), name_of)}, std::move(fields));
}

NodePtr LiteralSyntax(const Value& value, const BindContext& context) {
  const LogicalType& type = value.type();
  if (IsNull(type)) return Plain({});
  if (value.is_null()) {
    const NodePtr null = CastSyntax(Plain({}), AsNamed(type, context).value_or(type), context);
    return InZoneOf(type, null, context);
  }
  if (IsText(type) || type.id() == TypeId::kBoolean) return Plain(value);
  if (IsNumeric(type)) return NumberSyntax(value, context);
  if (type.id() == TypeId::kList) return ListSyntax(value, context);
  if (type.id() == TypeId::kMap) return MapSyntax(value, context);
  if (type.id() != TypeId::kStruct) return InZoneOf(type, FromText(value, context), context);
  syntax::NodeList fields;
  for (int i = 0; i < type.num_fields(); ++i) {
    fields.push_back(
        LiteralSyntax(Value::FromRow(type.field(i).type, FieldOf(value.vector(), i), 0), context));
  }
  return StructSyntax(type, std::move(fields));
}

std::vector<Value> PlainerValues(const Value& value, const BindContext& context) {
  const LogicalType& type = value.type();
  if (value.is_null()) return {Value()};
  std::vector<Value> plainer;
  const auto offer = [&](const Value& other) {
    if (other.type() != type && ConvertsTo(other, value, context)) plainer.push_back(other);
  };
  if (IsNumeric(type)) {
    const std::string text = ValueText(value);
    if (text.find('.') != std::string::npos && text.ends_with('0') &&
        text.find('e') == std::string::npos) {
      const size_t last = text.find_last_not_of('0');
      if (const auto number = ReadNumber(text.substr(0, text[last] == '.' ? last : last + 1)))
        offer(*number);
    }
    if (const auto number = ReadNumber(text)) offer(*number);
  } else if (type.id() == TypeId::kEnum || type.id() == TypeId::kUuid) {
    offer(Value::String(ValueText(value)));
  } else if (IsTimestamp(type) || type.id() == TypeId::kTime) {
    // The last three take their unit or zone from a neighbour, whose type may have no name.
    const LogicalType named = *AsNamed(type, context);
    std::vector<LogicalType> others = {LogicalType::Date(), named};
    if (named.id() == TypeId::kTime) others = {LogicalType::Time(), named};
    if (named != type)
      Extend(&others, std::array{LogicalType::Timestamp(), LogicalType::Timestamp(TimeUnit::NANO),
                                 LogicalType::Varchar()});
    for (const LogicalType& other : others) {
      if (const Result<Value> converted = CastValue(value, other, context); converted.ok())
        offer(*converted);
    }
  }
  return plainer;
}

std::string PrintValue(const Value& value, const BindContext& context) {
  return syntax::Label(LiteralSyntax(value, context));
}

}  // namespace bowstring::printer
