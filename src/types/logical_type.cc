#include "types/logical_type.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "common/collections.h"
#include "common/identifier.h"

namespace bowstring {
namespace {

using arrow::Type;

const arrow::DecimalType& AsDecimal(const arrow::DataType& type) {
  return static_cast<const arrow::DecimalType&>(type);
}

bool IsComputableDecimal(const arrow::DataType& type) {
  const auto& decimal = AsDecimal(type);
  return decimal.precision() <= kMaxDecimalPrecision && decimal.scale() >= 0 &&
         decimal.scale() <= decimal.precision();
}

// The type that a dictionary or an extension type wraps, or null.
TypePtr Wrapped(const arrow::DataType& type) {
  if (type.id() == Type::DICTIONARY) {
    return static_cast<const arrow::DictionaryType&>(type).value_type();
  }
  if (type.id() == Type::EXTENSION) {
    return static_cast<const arrow::ExtensionType&>(type).storage_type();
  }
  if (type.id() == Type::RUN_END_ENCODED) {
    return static_cast<const arrow::RunEndEncodedType&>(type).value_type();
  }
  return nullptr;
}

}  // namespace

TypePtr CanonicalType(const TypePtr& type) {
  if (const TypePtr wrapped = Wrapped(*type)) return CanonicalType(wrapped);
  const Type::type id = type->id();
  switch (PhysicalTypeOf(*type)) {
    case PhysicalType::kOpaque:
      return type;
    case PhysicalType::kString:
      return arrow::is_string(id) || id == Type::STRING_VIEW ? arrow::utf8() : arrow::binary();
    case PhysicalType::kFloat:
      return arrow::float32();
    case PhysicalType::kInterval:
      return IntervalType();
    case PhysicalType::kList:
      return arrow::list(CanonicalType(ElementType(type)));
    case PhysicalType::kStruct:
      return arrow::struct_(Map(type->fields(), [](const auto& field) {
        return arrow::field(field->name(), CanonicalType(field->type()));
      }));
    default:
      break;
  }
  if (id == Type::DATE64) return arrow::date32();
  if (id == Type::TIME32) return TimeType();
  if (arrow::is_decimal(id) && id != Type::DECIMAL128) {
    return DecimalType(AsDecimal(*type).precision(), AsDecimal(*type).scale());
  }
  return type;
}

PhysicalType PhysicalTypeOf(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::NA:
    case Type::BOOL:
      return PhysicalType::kBool;
    case Type::INT8:
      return PhysicalType::kInt8;
    case Type::INT16:
      return PhysicalType::kInt16;
    case Type::INT32:
    case Type::DATE32:
    case Type::DATE64:
      return PhysicalType::kInt32;
    case Type::INT64:
    case Type::TIME32:
    case Type::TIME64:
    case Type::TIMESTAMP:
      return PhysicalType::kInt64;
    case Type::UINT8:
      return PhysicalType::kUInt8;
    case Type::UINT16:
      return PhysicalType::kUInt16;
    case Type::UINT32:
      return PhysicalType::kUInt32;
    case Type::UINT64:
      return PhysicalType::kUInt64;
    case Type::HALF_FLOAT:
    case Type::FLOAT:
      return PhysicalType::kFloat;
    case Type::DOUBLE:
      return PhysicalType::kDouble;
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256:
      if (!IsComputableDecimal(type)) return PhysicalType::kOpaque;
      return AsDecimal(type).precision() <= kMaxInt64DecimalPrecision ? PhysicalType::kInt64
                                                                      : PhysicalType::kInt128;
    case Type::DURATION:
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return PhysicalType::kInterval;
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return PhysicalType::kString;
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
    case Type::FIXED_SIZE_LIST:
      return PhysicalType::kList;
    case Type::STRUCT:
      return PhysicalType::kStruct;
    default:
      const TypePtr wrapped = Wrapped(type);
      return wrapped ? PhysicalTypeOf(*wrapped) : PhysicalType::kOpaque;
  }
}

size_t WidthOf(PhysicalType type) {
  using enum PhysicalType;
  switch (type) {
    case kStruct:
      return 0;
    case kBool:
    case kInt8:
    case kUInt8:
      return 1;
    case kInt16:
    case kUInt16:
      return 2;
    case kInt32:
    case kUInt32:
    case kFloat:
      return 4;
    case kInt64:
    case kUInt64:
    case kDouble:
    case kList:
      return 8;
    default:
      return 16;
  }
}

bool IsComparable(const arrow::DataType& type) {
  return PhysicalTypeOf(type) != PhysicalType::kOpaque &&
         std::ranges::all_of(type.fields(), [](const auto& f) { return IsComparable(*f->type()); });
}

std::string TypeName(const arrow::DataType& declared) {
  const TypePtr type = CanonicalType(declared.GetSharedPtr());
  if (IsDecimal(type)) return Concat("DECIMAL(", PrecisionOf(type), ",", ScaleOf(type), ")");
  switch (type->id()) {
    case Type::NA:
      return "NULL";
    case Type::BOOL:
      return "BOOLEAN";
    case Type::INT8:
      return "TINYINT";
    case Type::INT16:
      return "SMALLINT";
    case Type::INT32:
      return "INTEGER";
    case Type::INT64:
      return "BIGINT";
    case Type::UINT8:
      return "UTINYINT";
    case Type::UINT16:
      return "USMALLINT";
    case Type::UINT32:
      return "UINTEGER";
    case Type::UINT64:
      return "UBIGINT";
    case Type::FLOAT:
      return "REAL";
    case Type::DOUBLE:
      return "DOUBLE";
    case Type::STRING:
      return "VARCHAR";
    case Type::BINARY:
      return "BLOB";
    case Type::DATE32:
      return "DATE";
    case Type::TIME64:
      return "TIME";
    case Type::INTERVAL_MONTH_DAY_NANO:
      return "INTERVAL";
    case Type::TIMESTAMP: {
      if (HasTimeZone(type)) return "TIMESTAMPTZ";
      const int64_t ticks = TicksPerSecond(*type);
      if (ticks == 1'000'000) return "TIMESTAMP";
      if (ticks == 1) return "TIMESTAMP_S";
      return ticks == 1000 ? "TIMESTAMP_MS" : "TIMESTAMP_NS";
    }
    case Type::LIST:
      return TypeName(*ElementType(type)) + "[]";
    case Type::STRUCT: {
      const auto declare = [](const auto& field) {
        return QuoteIfNeeded(field->name()) + " " + TypeName(*field->type());
      };
      return "STRUCT(" + JoinTexts(Map(type->fields(), declare)) + ")";
    }
    default:
      return type->ToString();
  }
}

bool IsInteger(const TypePtr& type) { return arrow::is_integer(type->id()); }
bool IsFloating(const TypePtr& type) { return arrow::is_floating(type->id()); }
bool IsNumeric(const TypePtr& type) {
  return IsInteger(type) || IsFloating(type) || IsDecimal(type);
}
bool IsNull(const TypePtr& type) { return type->id() == Type::NA; }
bool IsText(const TypePtr& type) { return type->id() == Type::STRING; }
bool IsTimestamp(const TypePtr& type) { return type->id() == Type::TIMESTAMP; }

bool IsDecimal(const TypePtr& type) {
  return type->id() == Type::DECIMAL128 && IsComputableDecimal(*type);
}

bool HasTimeZone(const TypePtr& type) {
  return IsTimestamp(type) && !static_cast<const arrow::TimestampType&>(*type).timezone().empty();
}

int PrecisionOf(const TypePtr& type) {
  if (IsDecimal(type)) return AsDecimal(*type).precision();
  return IsInteger(type) ? arrow::MaxDecimalDigitsForInteger(type->id()).ValueUnsafe() : 1;
}

int ScaleOf(const TypePtr& type) { return IsDecimal(type) ? AsDecimal(*type).scale() : 0; }

TypePtr DecimalType(int precision, int scale) {
  return arrow::decimal128(std::clamp(precision, 1, kMaxDecimalPrecision), scale);
}

TypePtr TimestampType(const std::string& zone) {
  return arrow::timestamp(arrow::TimeUnit::MICRO, zone);
}

TypePtr TimeType() { return arrow::time64(arrow::TimeUnit::MICRO); }
TypePtr IntervalType() { return arrow::month_day_nano_interval(); }
const TypePtr& ElementType(const TypePtr& list) { return list->field(0)->type(); }

int64_t TicksPerSecond(const arrow::DataType& type) {
  arrow::TimeUnit::type unit{};
  if (type.id() == Type::TIMESTAMP) {
    unit = static_cast<const arrow::TimestampType&>(type).unit();
  } else if (type.id() == Type::DURATION) {
    unit = static_cast<const arrow::DurationType&>(type).unit();
  } else {
    unit = static_cast<const arrow::TimeType&>(type).unit();
  }
  return static_cast<int64_t>(PowerOfTen(3 * static_cast<int>(unit)));
}

}  // namespace bowstring
