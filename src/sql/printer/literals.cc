#include "sql/printer/literals.h"

#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "sql/parse.h"
#include "sql/parser/parser.h"
#include "sql/printer/conversions.h"
#include "sql/printer/printer.h"
#include "vector/take.h"

namespace bowstring::printer {
namespace {

using arrow::Type;
using syntax::NodePtr;

NodePtr Plain(const Value& value) { return syntax::Make(syntax::Literal{value}); }

// What the type's name means in a query, or null if it means nothing.
TypePtr AsNamed(const TypePtr& type, const BindContext& context) {
  const Result<TypePtr> named = ParseType(TypeName(*type));
  return named.ok() ? InSessionZone(*named, context) : nullptr;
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
  const TypePtr& type = ElementType(value.type());
  if (list.size == 0) {
    NodePtr empty = BuiltInCall("list_value", {}, context);
    return IsNull(type) ? empty : CastSyntax(empty, value.type(), context);
  }
  std::vector<ExprPtr> elements;
  for (size_t i = 0; i < list.size; ++i)
    elements.push_back(
        MakeLiteral(Value::FromRow(type, value.vector().children()[0], list.offset + i)));
  const auto write = [&](const ExprPtr& e) { return LiteralSyntax(*LiteralOf(e), context); };
  return BuiltInCall("list_value", Map(AsCombined(elements, context), write), context);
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
  const TypePtr type = AsNamed(value.type(), context);
  const Result<Value> read = type ? CastValue(text, type, context) : Status::Invalid("");
  if (!read.ok() || !ConvertsTo(*read, value, context))
    Refuse("a value of type " + value.type()->ToString(), "no constant gives " + ValueText(value));
  const bool has_keyword =
      type->id() != Type::BINARY && (!IsTimestamp(type) || TicksPerSecond(*type) >= 1'000'000);
  return has_keyword ? Plain(*read) : CastSyntax(Plain(text), type, context);
}

}  // namespace

void Refuse(const std::string& what, const std::string& why, const std::string& hint) {
  throw Failure(Error(ErrorCode::kNotSupported, what, " cannot be written as SQL")
                    .Detail(why)
                    .Hint(hint)
                    .ToStatus());
}

bool HasSqlName(const TypePtr& type, const BindContext& context) {
  const TypePtr named = AsNamed(type, context);
  return named != nullptr && named->Equals(*type);
}

NodePtr CastSyntax(NodePtr operand, const TypePtr& type, const BindContext& context,
                   CastMode mode) {
  if (!HasSqlName(type, context))
    Refuse("a conversion to " + type->ToString(), "no SQL type is just that");
  return syntax::Make(syntax::Cast{type, mode}, {std::move(operand)});
}

NodePtr BuiltInCall(const std::string& name, syntax::NodeList arguments,
                    const BindContext& context) {
  if (context.FindUserFunction(name))
    Refuse("the built-in " + name, "a function of the session has that name");
  return syntax::Make(syntax::Call{{name}}, std::move(arguments));
}

NodePtr StructSyntax(const TypePtr& type, syntax::NodeList fields) {
  const auto name_of = [](const auto& field) { return Identifier{field->name()}; };
  return syntax::Make(syntax::Struct{Map(type->fields(), name_of)}, std::move(fields));
}

NodePtr LiteralSyntax(const Value& value, const BindContext& context) {
  const TypePtr& type = value.type();
  if (value.is_null()) {
    const TypePtr named = AsNamed(type, context);
    if (named != nullptr) return CastSyntax(Plain({}), named, context);
    const bool is_untyped = IsNull(type) || type->Equals(arrow::list(arrow::null()));
    return is_untyped ? Plain({}) : CastSyntax(Plain({}), type, context);
  }
  if (IsText(type) || type->id() == Type::BOOL) return Plain(value);
  if (IsNumeric(type)) return NumberSyntax(value, context);
  if (type->id() == Type::LIST) return ListSyntax(value, context);
  if (type->id() != Type::STRUCT) return FromText(value, context);
  syntax::NodeList fields;
  for (int i = 0; i < type->num_fields(); ++i) {
    fields.push_back(LiteralSyntax(
        Value::FromRow(type->field(i)->type(), FieldOf(value.vector(), i), 0), context));
  }
  return StructSyntax(type, std::move(fields));
}

std::vector<Value> PlainerValues(const Value& value, const BindContext& context) {
  const TypePtr& type = value.type();
  if (value.is_null()) return {Value()};
  std::vector<Value> plainer;
  const auto offer = [&](const Value& other) {
    if (!other.type()->Equals(*type) && ConvertsTo(other, value, context)) plainer.push_back(other);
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
  } else if (IsTimestamp(type) || type->id() == Type::TIME64) {
    // The last three take their unit or zone from a neighbour, whose type may have no name.
    const TypePtr named = AsNamed(type, context);
    std::vector<TypePtr> others = {arrow::date32(), named};
    if (!named->Equals(*type))
      Extend(&others,
             std::array{TimestampType(), arrow::timestamp(arrow::TimeUnit::NANO), arrow::utf8()});
    for (const TypePtr& other : others) {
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
