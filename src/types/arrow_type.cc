#include "types/arrow_type.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/collections.h"
#include "types/arrow_import.h"
#include "types/collation.h"
#include "types/enum.h"
#include "types/type_definition.h"
#include "types/type_name.h"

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
    case Type::INTERVAL_MONTHS:
    case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return TypeId::kInterval;
    default:
      return std::nullopt;
  }
}

class OwnExtensionType : public arrow::ExtensionType {
 public:
  OwnExtensionType(LogicalType type, ArrowType storage)
      : ExtensionType(std::move(storage)), type_(std::move(type)) {}

  const LogicalType& type() const { return type_; }

  std::string extension_name() const override {
    return std::string(DefinitionOf(type_.id()).extension);
  }
  bool ExtensionEquals(const ExtensionType& other) const override {
    return LogicalType::Of(other) == type_;
  }
  std::shared_ptr<arrow::Array> MakeArray(std::shared_ptr<arrow::ArrayData> data) const override {
    return std::make_shared<arrow::ExtensionArray>(std::move(data));
  }
  std::string Serialize() const override {
    if (IsCollated(type_)) return CollationName(type_);
    return type_.id() == TypeId::kEnum ? type_.labels().Serialize() : "";
  }
  Result<ArrowType> Deserialize(ArrowType /*storage*/, const std::string& /*text*/) const override {
    return Status::NotImplemented("ImportField reads this type");
  }

 private:
  LogicalType type_;
};

LogicalType MeaningOf(const arrow::ExtensionType& type) {
  if (const auto* own = dynamic_cast<const OwnExtensionType*>(&type)) return own->type();
  // A program may have given one of our names to a type of its own.
  const std::string name = type.extension_name();
  const auto known = name.starts_with("arrow.") ? TypeOfExtension(name) : std::nullopt;
  return known ? LogicalType(*known) : LogicalType::Of(type.storage_type());
}

// An outer join or a failed TRY_CAST can put a NULL anywhere.
std::shared_ptr<arrow::Field> OutputChild(const std::shared_ptr<arrow::Field>& field) {
  return OutputField(field)->WithNullable(true);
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
      if (scale < 0 || scale > precision) break;
      return AnyDecimal(precision, scale);
    }
    case Type::TIME32:
    case Type::TIME64:
      return Time(static_cast<const arrow::TimeType&>(type).unit());
    case Type::DURATION:
      return Duration(static_cast<const arrow::DurationType&>(type).unit());
    case Type::EXTENSION:
      if (NameToResolve(type) != nullptr) break;
      return MeaningOf(static_cast<const arrow::ExtensionType&>(type));
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return Timestamp(timestamp.unit(), timestamp.timezone());
    }
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
      return List(Of(type.field(0)->type()));
    case Type::FIXED_SIZE_LIST:
      return Array(Of(type.field(0)->type()),
                   static_cast<const arrow::FixedSizeListType&>(type).list_size());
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

ArrowType OwnExtension(const LogicalType& type, ArrowType storage) {
  return std::make_shared<OwnExtensionType>(type, std::move(storage));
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
      auto storage = static_cast<const arrow::ExtensionType&>(*declared).storage_type();
      const LogicalType type = LogicalType::Of(declared);
      if (type.id() == TypeId::kEnum || IsCollated(type)) return storage;
      return OutputType(storage)->Equals(*storage) ? declared : OutputType(storage);
    }
    case Type::LIST_VIEW:
      return arrow::list(OutputChild(declared->field(0)));
    case Type::LARGE_LIST_VIEW:
      return arrow::large_list(OutputChild(declared->field(0)));
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*declared);
      const auto entries =
          arrow::struct_({OutputField(map.key_field()), OutputChild(map.item_field())});
      return WithFields(declared, {map.value_field()->WithType(entries)});
    }
    default:
      return WithFields(declared, Map(declared->fields(), OutputChild));
  }
}

std::shared_ptr<arrow::Field> OutputField(const std::shared_ptr<arrow::Field>& declared) {
  auto field = declared->WithType(OutputType(declared->type()));
  if (declared->type()->id() == Type::EXTENSION && IsCollated(LogicalType::Of(declared->type()))) {
    const std::string name = CollationName(LogicalType::Of(declared->type()));
    return field->WithMergedMetadata(arrow::key_value_metadata({kCollationKey}, {name}));
  }
  if (field->type()->id() != Type::DICTIONARY) return field;
  const std::string labels = LogicalType::Of(declared->type()).labels().Serialize();
  return field->WithMergedMetadata(arrow::key_value_metadata({kEnumLabelsKey}, {labels}));
}

ArrowType WithFields(const ArrowType& nested, const arrow::FieldVector& fields) {
  switch (nested->id()) {
    case Type::STRUCT:
      return arrow::struct_(fields);
    case Type::LIST:
      return arrow::list(fields[0]);
    case Type::LARGE_LIST:
      return arrow::large_list(fields[0]);
    case Type::LIST_VIEW:
      return arrow::list_view(fields[0]);
    case Type::LARGE_LIST_VIEW:
      return arrow::large_list_view(fields[0]);
    case Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          fields[0], static_cast<const arrow::FixedSizeListType&>(*nested).list_size());
    case Type::MAP:
      return std::make_shared<arrow::MapType>(
          fields[0], static_cast<const arrow::MapType&>(*nested).keys_sorted());
    default:
      return nested;
  }
}

}  // namespace bowstring
