#include "functions/convert/format.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "runtime/large_values.h"
#include "runtime/steps.h"
#include "types/type_definition.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

std::string ScalarText(const Vector& vector, size_t row, const TextContext& context) {
  const auto print = DefinitionOf(context.type.id()).text.print;
  if (vector.type() != PhysicalType::kString) {
    const auto* values = static_cast<const char*>(vector.raw_values());
    return print(values + (vector.SlotOf(row) * WidthOf(vector.type())), context);
  }
  const std::string_view bytes = vector.At<StringRef>(row).view();
  return print(&bytes, context);
}

// Strings inside lists and structs are quoted, so that 'NULL' and 'a, b' stay what they are.
void AppendNested(const Vector& vector, size_t row, const LogicalType& type, const TimeZone& zone,
                  std::string* out) {
  constexpr size_t kLongestNumber = 64;
  const bool is_string = vector.type() == PhysicalType::kString && !vector.IsNull(row);
  const size_t more = kLongestNumber + (is_string ? vector.At<StringRef>(row).size() : 0);
  CountStep(more);
  CheckGrowth(*out, more);
  if (IsText(type) && !vector.IsNull(row)) {
    *out += QuoteString(vector.At<StringRef>(row).view());
  } else {
    AppendText(vector, row, type, zone, out);
  }
}

}  // namespace

void AppendText(const Vector& vector, size_t row, const LogicalType& type, const TimeZone& zone,
                std::string* out) {
  if (vector.IsNull(row)) {
    *out += "NULL";
  } else if (IsScalar(vector.type())) {
    *out += ScalarText(vector, row, {type, zone});
  } else if (vector.type() == PhysicalType::kList) {
    const ListRef list = vector.At<ListRef>(row);
    *out += '[';
    for (uint32_t i = 0; i < list.size; ++i) {
      if (i > 0) *out += ", ";
      AppendNested(vector.children()[0], list.offset + i, type.element(), zone, out);
    }
    *out += ']';
  } else if (vector.type() == PhysicalType::kStruct) {
    *out += '{';
    for (int i = 0; i < type.num_fields(); ++i) {
      *out += (i > 0 ? ", " : "") + QuoteString(type.field(i).name) + ": ";
      AppendNested(vector.children()[i], vector.SlotOf(row), type.field(i).type, zone, out);
    }
    *out += '}';
  } else {
    const auto& value = vector.At<OpaqueRef>(row);
    const auto scalar = arrow::MakeArray(value.array->Copy())->GetScalar(value.row);
    if (!scalar.ok()) throw Failure(scalar.status());
    *out += (*scalar)->ToString();
  }
}

std::string ValueText(const Value& value) {
  std::string text;
  AppendText(value.vector(), 0, value.type(), TimeZone(), &text);
  return text;
}

std::string LiteralText(const Value& value) {
  const LogicalType& type = value.type();
  std::string text = ValueText(value);
  if (value.is_null() || IsNumeric(type) || type.id() == TypeId::kBoolean || type.num_fields() > 0)
    return text;
  return IsText(type) ? QuoteString(text) : type.name() + " " + QuoteString(text);
}

Result<std::shared_ptr<arrow::StringArray>> FormatValues(const arrow::Array& values) {
  return Guarded([&]() -> Result<std::shared_ptr<arrow::StringArray>> {
    const LogicalType type = LogicalType::Of(values.type());
    BindContext context;
    if (HasTimeZone(type)) context.time_zone = type.zone();
    ASSIGN_OR_RETURN(const Vector vector, ArrowReader().Read(values.data(), 0, values.length()));
    ASSIGN_OR_RETURN(const Vector texts, CastVector(vector, type, LogicalType::Varchar(), context));
    ASSIGN_OR_RETURN(const auto array, ToArrow(texts, arrow::utf8()));
    return std::static_pointer_cast<arrow::StringArray>(array);
  });
}

std::string FormatName(const std::vector<std::string>& parts) { return JoinNameParts(parts); }

std::string FormatType(const arrow::DataType& type) { return LogicalType::Of(type).name(); }

}  // namespace bowstring
