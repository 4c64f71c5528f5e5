#include "types/arrow_type.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>

#include "common/collections.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

using arrow::Type;

// Nothing for a type that has parameters or wraps another.
std::optional<TypeId> PlainTypeOf(Type::type id) {
  switch (id) {
    case Type::NA:
      return TypeId::kNull;
    case Type::BOOL:
      return TypeId::kBoolean;
    case Type::INT8:
      return TypeId::kTinyInt;
    case Type::INT16:
      return TypeId::kSmallInt;
    case Type::INT32:
      return TypeId::kInteger;
    case Type::INT64:
      return TypeId::kBigInt;
    case Type::UINT8:
      return TypeId::kUTinyInt;
    case Type::UINT16:
      return TypeId::kUSmallInt;
    case Type::UINT32:
      return TypeId::kUInteger;
    case Type::UINT64:
      return TypeId::kUBigInt;
    case Type::HALF_FLOAT:
    case Type::FLOAT:
      return TypeId::kReal;
    case Type::DOUBLE:
      return TypeId::kDouble;
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return TypeId::kVarchar;
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return TypeId::kBlob;
    case Type::DATE32:
    case Type::DATE64:
      return TypeId::kDate;
    case Type::DURATION:
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return TypeId::kInterval;
    default:
      return std::nullopt;
  }
}

// An outer join or a failed TRY_CAST can put a NULL anywhere.
std::shared_ptr<arrow::Field> OutputField(const std::shared_ptr<arrow::Field>& field) {
  return field->WithType(OutputType(field->type()))->WithNullable(true);
}

}  // namespace

LogicalType LogicalType::Of(const arrow::DataType& type) {
  if (const std::optional<TypeId> plain = PlainTypeOf(type.id())) return LogicalType(*plain);
  switch (type.id()) {
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256: {
      const int precision = static_cast<const arrow::DecimalType&>(type).precision();
      const int scale = static_cast<const arrow::DecimalType&>(type).scale();
      if (precision > kMaxDecimalPrecision || scale < 0 || scale > precision) break;
      return Decimal(precision, scale);
    }
    case Type::TIME32:
    case Type::TIME64:
      return Time(static_cast<const arrow::TimeType&>(type).unit());
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return Timestamp(timestamp.unit(), timestamp.timezone());
    }
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
    case Type::FIXED_SIZE_LIST:
      return List(Of(type.field(0)->type()));
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return Map(Of(map.key_type()), Of(map.item_type()));
    }
    case Type::STRUCT:
      return Struct(bowstring::Map(type.fields(), [](const auto& field) {
        return Field{field->name(), Of(field->type())};
      }));
    default:
      if (const ArrowType wrapped = WrappedType(type)) return Of(wrapped);
  }
  return Opaque(type.GetSharedPtr());
}

ArrowType LogicalType::ToArrow() const {
  return id_ == TypeId::kOpaque ? opaque_type() : DefinitionOf(id_).to_arrow(*this);
}

ArrowType WrappedType(const arrow::DataType& type) {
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

ArrowType OutputType(const ArrowType& declared) {
  switch (declared->id()) {
    case Type::DICTIONARY:
      return OutputType(static_cast<const arrow::DictionaryType&>(*declared).value_type());
    case Type::RUN_END_ENCODED:
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_DAY_TIME:
      return LogicalType::Of(declared).ToArrow();
    case Type::EXTENSION: {
      const auto storage = static_cast<const arrow::ExtensionType&>(*declared).storage_type();
      return OutputType(storage)->Equals(*storage) ? declared : OutputType(storage);
    }
    case Type::STRUCT:
      return arrow::struct_(Map(declared->fields(), OutputField));
    case Type::LIST:
    case Type::LIST_VIEW:
      return arrow::list(OutputField(declared->field(0)));
    case Type::LARGE_LIST:
    case Type::LARGE_LIST_VIEW:
      return arrow::large_list(OutputField(declared->field(0)));
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*declared);
      const auto entries = arrow::struct_(
          {OutputField(map.key_field())->WithNullable(false), OutputField(map.item_field())});
      return std::make_shared<arrow::MapType>(map.value_field()->WithType(entries),
                                              map.keys_sorted());
    }
    case Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          OutputField(declared->field(0)),
          static_cast<const arrow::FixedSizeListType&>(*declared).list_size());
    default:
      return declared;
  }
}

}  // namespace bowstring
