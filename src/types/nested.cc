// The types that are made of others, and Arrow's types that have no meaning in SQL.
#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

std::string ListName(const LogicalType& type) {
  return Concat(type.element().name(), "[", type.array_size() > 0 ? Concat(type.array_size()) : "",
                "]");
}

ArrowType ListToArrow(const LogicalType& type) {
  const ArrowType element = type.element().ToArrow();
  const auto size = static_cast<int32_t>(type.array_size());
  return size > 0 ? arrow::fixed_size_list(element, size) : arrow::list(element);
}

std::string StructName(const LogicalType& type) {
  const auto declare = [](const LogicalType::Field& field) {
    return (field.name.empty() ? "" : QuoteIfNeeded(field.name) + " ") + field.type.name();
  };
  return "STRUCT(" + JoinTexts(Map(type.fields(), declare)) + ")";
}

ArrowType StructToArrow(const LogicalType& type) {
  return arrow::struct_(Map(type.fields(), [](const LogicalType::Field& field) {
    return arrow::field(field.name, field.type.ToArrow());
  }));
}

}  // namespace

extern const TypeDefinition kListType{
    .id = TypeId::kList,
    .spell = ListName,
    .physical = PhysicalType::kList,
    .to_arrow = ListToArrow,
};

extern const TypeDefinition kStructType{
    .id = TypeId::kStruct,
    .spell = StructName,
    .physical = PhysicalType::kStruct,
    .to_arrow = StructToArrow,
};

extern const TypeDefinition kMapType{
    .id = TypeId::kMap,
    .spell =
        [](const LogicalType& type) {
          return "MAP(" + type.key().name() + ", " + type.value().name() + ")";
        },
    .physical = PhysicalType::kList,
    .to_arrow =
        [](const LogicalType& type) {
          return arrow::map(type.key().ToArrow(), type.value().ToArrow());
        },
};

extern const TypeDefinition kOpaqueType{
    .id = TypeId::kOpaque,
    .spell = [](const LogicalType& type) { return type.ToArrow()->ToString(); },
    .physical = PhysicalType::kOpaque,
};

}  // namespace bowstring
