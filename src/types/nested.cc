// The types that are made of others, and Arrow's types that have no meaning in SQL.
#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

std::string StructName(const LogicalType& type) {
  const auto declare = [](const LogicalType::Field& field) {
    return QuoteIfNeeded(field.name) + " " + field.type.name();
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
    .spell = [](const LogicalType& type) { return type.element().name() + "[]"; },
    .physical = PhysicalType::kList,
    .to_arrow = [](const LogicalType& type) { return arrow::list(type.element().ToArrow()); },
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
