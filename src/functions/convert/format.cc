#include "functions/convert/format.h"

#include <iterator>

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "types/calendar.h"
#include "functions/cast.h"
#include "runtime/large_values.h"
#include "runtime/steps.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using arrow::Type;

std::string DecimalText(Int128 value, int scale) {
  std::string digits = fmt::format("{:0{}}", value < 0 ? -value : value, scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return value < 0 ? "-" + digits : digits;
}

template <typename T>
std::string FloatText(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string TimeText(uint64_t ticks, uint64_t per_second) {
  const uint64_t seconds = ticks / per_second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (ticks % per_second != 0) {
    text += fmt::format(".{:09}", ticks % per_second * (kNanosPerSecond / per_second));
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

std::string TimestampText(int64_t ticks, const TypePtr& type, const TimeZone& zone) {
  const Clock clock{TicksPerSecond(*type), HasTimeZone(type) ? zone : TimeZone()};
  const Int128 local = clock.ToLocal(ticks);
  const int64_t per_day = clock.ticks_per_second * kSecondsPerDay;
  std::string text = DateText(static_cast<int64_t>(FloorDivide(local, per_day))) + " " +
                     TimeText(FloorModulo(local, per_day), clock.ticks_per_second);
  if (!HasTimeZone(type)) return text;
  return text + OffsetText(static_cast<int64_t>(local - ticks) / clock.ticks_per_second);
}

std::string IntervalText(const Interval& interval) {
  std::vector<std::string> parts;
  const auto add = [&](int count, std::string_view unit) {
    if (count != 0)
      parts.push_back(fmt::format("{} {}{}", count, unit, count == 1 || count == -1 ? "" : "s"));
  };
  add(interval.months / 12, "year");
  add(interval.months % 12, "month");
  add(interval.days, "day");
  const auto nanos = static_cast<uint64_t>(interval.nanos);
  if (interval.nanos < 0) {
    parts.push_back("-" + TimeText(-nanos, kNanosPerSecond));
  } else if (nanos > 0 || parts.empty()) {
    parts.push_back(TimeText(nanos, kNanosPerSecond));
  }
  return JoinTexts(parts, " ");
}

std::string BinaryText(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool printable = byte >= ' ' && byte <= '~' && byte != '\\';
    text += printable ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02X}", byte);
  }
  return text;
}

std::string ScalarText(const Vector& vector, size_t row, const TypePtr& type,
                       const TimeZone& zone) {
  switch (type->id()) {
    case Type::BOOL:
      return vector.At<uint8_t>(row) != 0 ? "true" : "false";
    case Type::DATE32:
      return DateText(vector.At<int32_t>(row));
    case Type::TIME64:
      return TimeText(vector.At<int64_t>(row), TicksPerSecond(*type));
    case Type::TIMESTAMP:
      return TimestampText(vector.At<int64_t>(row), type, zone);
    case Type::BINARY:
      return BinaryText(vector.At<StringRef>(row).view());
    default:
      break;
  }
  return VisitScalarType(vector.type(), [&]<typename T>() -> std::string {
    const T& value = vector.At<T>(row);
    if constexpr (std::is_same_v<T, StringRef>)
      return std::string(value.view());
    else if constexpr (std::is_same_v<T, Interval>)
      return IntervalText(value);
    else if constexpr (std::is_floating_point_v<T>)
      return FloatText(value);
    else
      return IsDecimal(type) ? DecimalText(value, ScaleOf(type)) : fmt::to_string(value);
  });
}

// Strings inside lists and structs are quoted, so that 'NULL' and 'a, b' stay what they are.
void AppendNested(const Vector& vector, size_t row, const TypePtr& type, const TimeZone& zone,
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

std::string YearText(int64_t year) {
  return fmt::format("{}{:04}", year < 0 ? "-" : "", std::abs(year));
}

std::string DateText(int64_t days) {
  const CivilDate date = ToCivil(days);
  return fmt::format("{}-{:02}-{:02}", YearText(date.year), date.month, date.day);
}

std::string OffsetText(int64_t seconds) {
  const int64_t size = std::abs(seconds);
  std::string text = fmt::format("{}{:02}", seconds < 0 ? '-' : '+', size / 3600);
  if (size % 3600 != 0) text += fmt::format(":{:02}", size / 60 % 60);
  if (size % 60 != 0) text += fmt::format(":{:02}", size % 60);
  return text;
}

void AppendText(const Vector& vector, size_t row, const TypePtr& type, const TimeZone& zone,
                std::string* out) {
  if (vector.IsNull(row)) {
    *out += "NULL";
  } else if (IsScalar(vector.type())) {
    *out += ScalarText(vector, row, type, zone);
  } else if (vector.type() == PhysicalType::kList) {
    const ListRef list = vector.At<ListRef>(row);
    *out += '[';
    for (uint32_t i = 0; i < list.size; ++i) {
      if (i > 0) *out += ", ";
      AppendNested(vector.children()[0], list.offset + i, ElementType(type), zone, out);
    }
    *out += ']';
  } else if (vector.type() == PhysicalType::kStruct) {
    *out += '{';
    for (int i = 0; i < type->num_fields(); ++i) {
      *out += (i > 0 ? ", " : "") + QuoteString(type->field(i)->name()) + ": ";
      AppendNested(vector.children()[i], vector.SlotOf(row), type->field(i)->type(), zone, out);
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
  const TypePtr& type = value.type();
  std::string text = ValueText(value);
  if (value.is_null() || IsNumeric(type) || type->id() == Type::BOOL || type->num_fields() > 0)
    return text;
  return IsText(type) ? QuoteString(text) : TypeName(*type) + " " + QuoteString(text);
}

Result<std::shared_ptr<arrow::StringArray>> FormatValues(const arrow::Array& values) {
  return Guarded([&]() -> Result<std::shared_ptr<arrow::StringArray>> {
    const TypePtr type = CanonicalType(values.type());
    BindContext context;
    if (HasTimeZone(type))
      context.time_zone = static_cast<const arrow::TimestampType&>(*type).timezone();
    ASSIGN_OR_RETURN(const Vector vector, ArrowReader().Read(values.data(), 0, values.length()));
    ASSIGN_OR_RETURN(const Vector texts, CastVector(vector, type, arrow::utf8(), context));
    ASSIGN_OR_RETURN(const auto array, ToArrow(texts, arrow::utf8()));
    return std::static_pointer_cast<arrow::StringArray>(array);
  });
}

std::string FormatName(const std::vector<std::string>& parts) { return JoinNameParts(parts); }

std::string FormatType(const arrow::DataType& type) { return TypeName(type); }

}  // namespace bowstring
