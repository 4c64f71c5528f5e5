// The one table of implicit conversions:
//
//   NULL, a string literal    any type
//   integer                   a wider integer, a decimal that holds it, DOUBLE
//   decimal                   a decimal that holds it, DOUBLE
//   REAL                      DOUBLE
//   DATE                      any timestamp
//   timestamp, TIME           a finer unit; a timestamp also gains a zone
//   list, struct              element by element, field by field
#include "functions/coercion.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "common/identifier.h"
#include "functions/cast.h"
#include "types/numbers.h"

namespace bowstring {
namespace {

using arrow::Type;

bool IsStringLiteral(const Argument& argument) { return argument.literal && IsText(argument.type); }
bool IsExact(const TypePtr& type) { return IsInteger(type) || IsDecimal(type); }

TypePtr CommonInteger(const TypePtr& a, const TypePtr& b) {
  const bool a_signed = arrow::is_signed_integer(a->id());
  if (a_signed == arrow::is_signed_integer(b->id())) return a->bit_width() > b->bit_width() ? a : b;
  const int bits =
      std::max(a->bit_width() * (a_signed ? 1 : 2), b->bit_width() * (a_signed ? 2 : 1));
  if (bits > 64) return DecimalType(20, 0);
  if (bits == 16) return arrow::int16();
  return bits == 32 ? arrow::int32() : arrow::int64();
}

TypePtr CommonTimestamp(const TypePtr& a, const TypePtr& b) {
  const auto& x = static_cast<const arrow::TimestampType&>(*a);
  const auto& y = static_cast<const arrow::TimestampType&>(*b);
  return arrow::timestamp(std::max(x.unit(), y.unit()),
                          HasTimeZone(a) ? x.timezone() : y.timezone());
}

TypePtr Unify(const TypePtr& a, const TypePtr& b);

// Fields pair up by name, in the first struct's order.
TypePtr CommonStruct(const TypePtr& a, const TypePtr& b) {
  const auto sources = MatchStructFields(b, a);
  if (!sources) return nullptr;
  arrow::FieldVector fields;
  for (int i = 0; i < a->num_fields(); ++i) {
    const TypePtr type = Unify(a->field(i)->type(), b->field((*sources)[i])->type());
    if (type == nullptr) return nullptr;
    fields.push_back(a->field(i)->WithType(type));
  }
  return arrow::struct_(fields);
}

// Null if there is no common type.
TypePtr Unify(const TypePtr& a, const TypePtr& b) {
  if (IsNull(b) || a->Equals(*b)) return a;
  if (IsNull(a)) return b;
  if (IsInteger(a) && IsInteger(b)) return CommonInteger(a, b);
  if (IsExact(a) && IsExact(b)) {
    const int scale = std::max(ScaleOf(a), ScaleOf(b));
    return DecimalType(std::max(PrecisionOf(a) - ScaleOf(a), PrecisionOf(b) - ScaleOf(b)) + scale,
                       scale);
  }
  if (IsNumeric(a) && IsNumeric(b)) return arrow::float64();
  if (IsTimestamp(a) && b->id() == Type::DATE32) return a;
  if (IsTimestamp(b) && a->id() == Type::DATE32) return b;
  if (a->id() != b->id()) return nullptr;
  if (IsTimestamp(a)) return CommonTimestamp(a, b);
  if (a->id() == Type::TIME64) return arrow::time64(arrow::TimeUnit::NANO);
  if (a->id() == Type::STRUCT) return CommonStruct(a, b);
  if (a->id() != Type::LIST) return nullptr;
  const TypePtr element = Unify(ElementType(a), ElementType(b));
  return element ? arrow::list(element) : nullptr;
}

// Whether a literal means the same as a value of `type`.
bool FitsExactly(const Value& literal, const TypePtr& type) {
  const TypePtr& own = literal.type();
  if (literal.is_null() || own->Equals(*type)) return Unify(own, type) != nullptr;
  if (IsText(own)) return !IsNumeric(type) && !IsTimestamp(type) && type->id() != Type::DATE32;
  if (Unify(own, type) == nullptr || IsFloating(own) || HasTimeZone(own) != HasTimeZone(type)) {
    return false;
  }
  const auto there = CastValue(literal, type, {});
  const auto back = there.ok() ? CastValue(*there, own, {}) : there;
  return back.ok() && back->IsIdenticalTo(literal);
}

// A string literal beside a number or a time is read at its own precision, not rounded to theirs.
Argument Interpret(const Argument& argument, const TypePtr& beside) {
  if (!IsStringLiteral(argument) || argument.literal->is_null()) return argument;
  const std::string_view text = argument.literal->text();
  TypePtr type = beside;
  if (IsDecimal(beside)) {
    if (TypePtr own = DecimalTypeOf(text)) type = std::move(own);
  } else if (beside->id() == Type::DATE32 || IsTimestamp(beside)) {
    type = Unify(TimestampType(), beside);
  }
  // The zone that the text is read in is the session's, which only the real cast knows.
  if (HasTimeZone(type)) return {type, std::nullopt};
  const auto value = CastValue(*argument.literal, type, {});
  return value.ok() ? Argument{type, *value} : Argument{beside, std::nullopt};
}

}  // namespace

TypePtr AsDecimalType(const Argument& argument) {
  const auto value = argument.literal ? argument.literal->AsInteger() : std::nullopt;
  if (!value || !IsInteger(argument.type)) {
    return DecimalType(PrecisionOf(argument.type), ScaleOf(argument.type));
  }
  int digits = 1;
  while (PowerOfTen(digits) <= (*value < 0 ? -*value : *value)) ++digits;
  return DecimalType(digits, 0);
}

Result<TypePtr> CommonType(std::span<const Argument> arguments) {
  const bool has_decimal = std::ranges::any_of(arguments, IsDecimal, &Argument::type);
  TypePtr common = arrow::null();
  bool has_string_literal = false;
  for (const Argument& argument : arguments) {
    if (IsStringLiteral(argument)) {
      has_string_literal = true;
      continue;
    }
    const bool as_decimal = has_decimal && IsInteger(argument.type);
    TypePtr wider = Unify(common, as_decimal ? AsDecimalType(argument) : argument.type);
    if (wider == nullptr) {
      return Error(ErrorCode::kTypeMismatch, TypeName(*common), " and ", TypeName(*argument.type),
                   " have no common type")
          .Hint("cast one to the other's type")
          .ToStatus();
    }
    common = std::move(wider);
  }
  if (IsNull(common) && has_string_literal) return arrow::utf8();
  for (const Argument& argument : arguments) {
    if (IsDecimal(common) && IsStringLiteral(argument) && !argument.literal->is_null())
      common = Unify(common, Interpret(argument, common).type);
  }
  return common;
}

Result<TypePtr> ComparisonType(std::span<const Argument> arguments) {
  ASSIGN_OR_RETURN(const TypePtr common, CommonType(arguments));
  if (!IsComparable(*common)) {
    return Error(ErrorCode::kTypeMismatch, "values of type ", TypeName(*common),
                 " cannot be compared")
        .ToStatus();
  }
  // So that r = 0.1 holds for the REAL that prints so, wherever the 0.1 comes from.
  const auto is_real = [](const Argument& a) { return a.type->id() == Type::FLOAT; };
  const auto fits_real = [&](const Argument& a) { return is_real(a) || IsDecimal(a.type); };
  if (std::ranges::any_of(arguments, is_real) && std::ranges::all_of(arguments, fits_real))
    return arrow::float32();
  std::vector<Argument> columns;
  std::ranges::copy_if(arguments, std::back_inserter(columns), [](auto& a) {
    // No literal is written as a REAL, so one that is has been cast, and stands as a column would.
    return !a.literal || a.type->id() == Type::FLOAT;
  });
  ASSIGN_OR_RETURN(const TypePtr stored, CommonType(columns));
  std::vector<Argument> interpreted;
  bool all_fit = !IsNull(stored);
  for (const Argument& argument : arguments) {
    const Argument& value = interpreted.emplace_back(Interpret(argument, common));
    if (!argument.literal) continue;
    all_fit &= value.literal ? FitsExactly(*value.literal, stored) : value.type->Equals(*stored);
  }
  return all_fit ? stored : CommonType(interpreted);
}

std::optional<int> ImplicitCastCost(const Argument& argument, const TypePtr& to) {
  const TypePtr& from = argument.type;
  if (from->Equals(*to)) return 0;
  if (IsNull(from)) return 1;
  if (IsStringLiteral(argument)) return 8;
  // Functions read a timestamp of any unit or zone off the wall clock, and count in BIGINT.
  if (IsTimestamp(from) && IsTimestamp(to)) return 1;
  if (IsInteger(from) && to->id() == Type::INT64) return 1;
  const TypePtr common = Unify(to, from);
  if (common == nullptr || !common->Equals(*to)) return std::nullopt;
  return IsFloating(to) ? 3 : 2;
}

bool IsAssignable(const Argument& argument, const TypePtr& to) {
  const TypePtr& from = argument.type;
  if (from->id() == Type::LIST && to->id() == Type::LIST) {
    return IsText(ElementType(from)) || IsAssignable({ElementType(from)}, ElementType(to));
  }
  if (from->id() == Type::STRUCT && to->id() == Type::STRUCT) {
    return MatchStructFields(from, to).has_value();
  }
  return IsStringLiteral(argument) || IsText(to) || Unify(from, to) != nullptr;
}

}  // namespace bowstring
