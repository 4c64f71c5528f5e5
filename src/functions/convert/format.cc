#include "functions/convert/format.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "runtime/large_values.h"
#include "runtime/steps.h"
#include "types/arrow_import.h"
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

bool NeedsQuotes(std::string_view text, std::string_view marks) {
  return text.empty() || Trim(text).size() < text.size() || AsciiEqualsIgnoreCase(text, "null") ||
         text.find_first_of(marks) != std::string_view::npos;
}

// A backslash is doubled only where it could be read as an escape.
std::string QuotedPart(std::string_view text) {
  if (text.find('\\') == std::string_view::npos) return QuoteString(text);
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    escaped += text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : '\'';
    if (text[at] == '\\' && (next == '\\' || next == '\'' || next == '"')) escaped += '\\';
  }
  return QuoteString(escaped);
}

// Text inside a list or a struct is quoted, so that 'NULL' and 'a, b' stay what they are. Anything
// else, and all in a map, is quoted only if it could be misread.
void AppendNested(const Vector& vector, size_t row, const LogicalType& type, const TimeZone& zone,
                  bool is_in_map, std::string* out) {
  constexpr size_t kLongestNumber = 64;
  const bool is_string = vector.type() == PhysicalType::kString && !vector.IsNull(row);
  const size_t more = kLongestNumber + (is_string ? vector.At<StringRef>(row).size() : 0);
  CountStep(more);
  CheckGrowth(*out, more);
  if (vector.IsNull(row) || !IsScalar(vector.type()))
    return AppendText(vector, row, type, zone, out);
  const std::string text = ScalarText(vector, row, {type, zone});
  const bool is_quoted = is_in_map
                             ? NeedsQuotes(text, "'\",[]{}():=")
                             : IsTextual(type) || (is_string && NeedsQuotes(text, "'\",[]{}()"));
  *out += is_quoted ? QuotedPart(text) : text;
}

void AppendMap(const Vector& maps, size_t row, const LogicalType& type, const TimeZone& zone,
               std::string* out) {
  const ListRef list = maps.At<ListRef>(row);
  const Vector& entries = maps.children()[0];
  *out += '{';
  for (uint32_t i = list.offset; i < list.offset + list.size; ++i) {
    if (i > list.offset) *out += ", ";
    AppendNested(entries.children()[0], entries.SlotOf(i), type.key(), zone, true, out);
    *out += '=';
    AppendNested(entries.children()[1], entries.SlotOf(i), type.value(), zone, true, out);
  }
  *out += '}';
}

// That of the first instant in a type, at any depth. Empty if it holds none.
std::string FirstZoneIn(const LogicalType& type) {
  for (const LogicalType::Field& field : type.fields()) {
    if (std::string zone = FirstZoneIn(field.type); !zone.empty()) return zone;
  }
  return type.zone();
}

}  // namespace

void AppendText(const Vector& vector, size_t row, const LogicalType& type, const TimeZone& zone,
                std::string* out) {
  if (vector.IsNull(row)) {
    *out += "NULL";
  } else if (IsScalar(vector.type())) {
    *out += ScalarText(vector, row, {type, zone});
  } else if (type.id() == TypeId::kMap) {
    AppendMap(vector, row, type, zone, out);
  } else if (vector.type() == PhysicalType::kList) {
    const ListRef list = vector.At<ListRef>(row);
    *out += '[';
    for (uint32_t i = 0; i < list.size; ++i) {
      if (i > 0) *out += ", ";
      AppendNested(vector.children()[0], list.offset + i, type.element(), zone, false, out);
    }
    *out += ']';
  } else if (vector.type() == PhysicalType::kStruct) {
    const bool is_row = IsUnnamedStruct(type);
    *out += is_row ? '(' : '{';
    for (int i = 0; i < type.num_fields(); ++i) {
      *out += (i > 0 ? ", " : "") + (is_row ? "" : QuotedPart(type.field(i).name) + ": ");
      AppendNested(vector.children()[i], vector.SlotOf(row), type.field(i).type, zone, false, out);
    }
    *out += is_row ? ')' : '}';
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
  if (value.is_null() || IsNumeric(type) || IsWideDecimal(type) || type.id() == TypeId::kBoolean ||
      type.num_fields() > 0)
    return text;
  return IsText(type) || type.id() == TypeId::kEnum ? QuoteString(text)
                                                    : type.name() + " " + QuoteString(text);
}

Result<std::shared_ptr<arrow::StringArray>> FormatValues(const arrow::Array& values) {
  return Guarded([&]() -> Result<std::shared_ptr<arrow::StringArray>> {
    const LogicalType type = LogicalType::Of(values.type());
    BindContext context;
    if (const std::string zone = FirstZoneIn(type); !zone.empty()) context.time_zone = zone;
    ASSIGN_OR_RETURN(const Vector vector, ArrowReader().Read(values.data(), 0, values.length()));
    ASSIGN_OR_RETURN(const Vector texts, CastVector(vector, type, LogicalType::Varchar(), context));
    ASSIGN_OR_RETURN(const auto array, ToArrow(texts, LogicalType::Varchar()));
    return std::static_pointer_cast<arrow::StringArray>(array);
  });
}

std::string FormatName(const std::vector<std::string>& parts) { return JoinNameParts(parts); }

std::string FormatType(const arrow::DataType& type) { return LogicalType::Of(type).name(); }
std::string FormatType(const arrow::Field& field) {
  return FormatType(*ImportField(field.Copy())->type());
}

}  // namespace bowstring
