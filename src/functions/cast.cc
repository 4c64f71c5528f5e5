#include "functions/cast.h"

#include <arrow/type.h>

#include "common/identifier.h"
#include "functions/bind_data.h"
#include "functions/convert/conversion.h"
#include "functions/convert/format.h"
#include "functions/vectorize.h"
#include "types/coercion.h"
#include "types/type_definition.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

Result<Converter> MakeConverter(const Conversion& c, const BindContext& context);

Result<Converter> ToText(const Conversion& c, const BindContext& context) {
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(context.time_zone));
  return Converter([type = c.from, zone](const Vector& input) -> Result<Vector> {
    ResultWriter<std::string> writer(input.size());
    writer.vector().AddNullsOf(input);
    std::string text;
    for (size_t row = 0; row < input.size(); ++row) {
      if (input.IsNull(row)) continue;
      text.clear();
      AppendText(input, row, type, zone, &text);
      writer.Write(row, text);
    }
    return writer.Finish({});
  });
}

Result<Converter> FromText(const Conversion& c, const BindContext& context) {
  const auto parse = DefinitionOf(c.to.id()).text.parse;
  if (parse == nullptr) return Converter();
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(context.time_zone));
  return Converter([c, parse, zone](const Vector& input) -> Result<Vector> {
    const bool is_string = c.to.physical() == PhysicalType::kString;
    const size_t width = WidthOf(c.to.physical());
    Vector output = Vector::Allocate(c.to.physical(), input.size());
    output.AddNullsOf(input);
    StringHeap heap;
    std::string bytes;
    for (size_t row = 0; row < input.size(); ++row) {
      if (input.IsNull(row)) continue;
      void* slot = static_cast<char*>(output.mutable_raw_values()) + (row * width);
      if (parse(input.values<StringRef>()[row].view(), {c.to, zone}, is_string ? &bytes : slot)) {
        if (is_string) output.mutable_values<StringRef>()[row] = heap.Add(Text(bytes));
      } else if (c.mode == CastMode::kTry) {
        output.SetNull(row);
      } else {
        return c.Refuse(input, row);
      }
    }
    if (is_string) output.KeepAlive(heap.owner());
    return output;
  });
}

Result<Converter> ToList(const Conversion& c, const BindContext& context) {
  ASSIGN_OR_RETURN(const Converter convert,
                   MakeConverter({c.from.element(), c.to.element(), c.mode}, context));
  return Converter([convert](const Vector& input) -> Result<Vector> {
    // Leaves out the elements of rows that are gone, which must raise no error.
    const Vector lists = WithoutUnusedElements(input);
    ASSIGN_OR_RETURN(const Vector elements, convert(lists.children()[0]));
    return Vector::List(lists, Flatten(elements));
  });
}

Result<Converter> ToStruct(const Conversion& c, const BindContext& context) {
  const auto sources = MatchStructFields(c.from, c.to);
  if (!sources) return Converter();
  std::vector<Converter> converters(sources->size());
  for (int i = 0; i < c.to.num_fields(); ++i) {
    const Conversion field{c.from.field((*sources)[i]).type, c.to.field(i).type, c.mode};
    ASSIGN_OR_RETURN(converters[i], MakeConverter(field, context));
  }
  return Converter([converters, sources = *sources](const Vector& input) -> Result<Vector> {
    std::vector<Vector> fields(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      ASSIGN_OR_RETURN(fields[i], converters[i](Flatten(FieldOf(input, sources[i]))));
    }
    Vector output = Vector::Struct(std::move(fields), input.size());
    output.AddNullsOf(input);
    return output;
  });
}

Result<Converter> FindConverter(const Conversion& c, const BindContext& context) {
  if (c.from == c.to) return Converter([](const Vector& input) -> Result<Vector> { return input; });
  if (IsNull(c.from)) {
    return Converter([to = c.to](const Vector& input) -> Result<Vector> {
      return Vector::Nulls(to, input.size());
    });
  }
  if (IsText(c.to)) return ToText(c, context);
  if (IsText(c.from)) return FromText(c, context);
  if (IsNumeric(c.to) || c.to.id() == TypeId::kBoolean) return NumericConverter(c);
  if (c.from.id() == TypeId::kList && c.to.id() == TypeId::kList) return ToList(c, context);
  if (c.from.id() == TypeId::kStruct && c.to.id() == TypeId::kStruct) return ToStruct(c, context);
  return TemporalConverter(c, context.time_zone);
}

Result<Converter> MakeConverter(const Conversion& c, const BindContext& context) {
  ASSIGN_OR_RETURN(Converter converter, FindConverter(c, context));
  if (converter) return converter;
  return Error(ErrorCode::kTypeMismatch, "cannot cast ", c.from.name(), " to ", c.to.name())
      .ToStatus();
}

bool CanFail(const LogicalType& from, const LogicalType& to) {
  if (IsText(from) || from.num_fields() > 0) return !IsText(to);
  if (!IsNumeric(from) || !IsNumeric(to)) return false;
  // The widest decimals are where arithmetic ends up, and only overflow.
  return !AlwaysInRange(from, to) && (IsFloating(from) || to.precision() < kMaxDecimalPrecision);
}

}  // namespace

Status Conversion::Refuse(const Vector& input, size_t row) const {
  const std::string value = LiteralText(Value::FromRow(from, input, row));
  if (IsText(from)) {
    return Error(ErrorCode::kInvalidCast, "cannot read ", value, " as ", to.name()).ToStatus();
  }
  return Error(ErrorCode::kOutOfRange, value, " is out of range for ", to.name()).ToStatus();
}

Result<FunctionPtr> BindCast(const LogicalType& from, const LogicalType& to, CastMode mode,
                             const BindContext& context) {
  ASSIGN_OR_RETURN(const Converter convert, MakeConverter({from, to, mode}, context));
  BoundFunction cast = MakeScalar({from}, to, Nulls::kPropagate, [convert](auto arguments, size_t) {
    return convert(Flatten(arguments[0]));
  });
  cast.name = "cast";
  cast.can_fail = mode == CastMode::kStrict && CanFail(from, to);
  return WithBindData(std::move(cast), BindData::Cast{mode, context.time_zone});
}

Result<Vector> CastVector(const Vector& vector, const LogicalType& from, const LogicalType& to,
                          const BindContext& context) {
  ASSIGN_OR_RETURN(const Converter convert, MakeConverter({from, to, CastMode::kStrict}, context));
  return convert(Flatten(vector));
}

Result<Value> CastValue(const Value& value, const LogicalType& to, const BindContext& context) {
  ASSIGN_OR_RETURN(const Vector cast, CastVector(value.vector(), value.type(), to, context));
  return Value::FromRow(to, cast, 0);
}

}  // namespace bowstring
