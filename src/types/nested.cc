// The types that are made of others, and Arrow's types that have no meaning in SQL.
#include "types/nested.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

std::string PlainNestedName(const LogicalType& type) {
  return NestedName(type, [](const LogicalType& part) { return part.name(); });
}

ArrowType ListToArrow(const LogicalType& type) {
  const ArrowType element = type.element().ToArrow();
  const auto size = static_cast<int32_t>(type.array_size());
  return size > 0 ? arrow::fixed_size_list(element, size) : arrow::list(element);
}

ArrowType StructToArrow(const LogicalType& type) {
  return arrow::struct_(Map(type.fields(), [](const LogicalType::Field& field) {
    return arrow::field(field.name, field.type.ToArrow());
  }));
}

}  // namespace

std::string NestedName(const LogicalType& type, std::string (*name_of)(const LogicalType& part)) {
  if (type.id() == TypeId::kMap)
    return "MAP(" + name_of(type.key()) + ", " + name_of(type.value()) + ")";
  if (type.id() == TypeId::kList) {
    return Concat(name_of(type.element()), "[",
                  type.array_size() > 0 ? Concat(type.array_size()) : "", "]");
  }
  const auto declare = [&](const LogicalType::Field& field) {
    return (field.name.empty() ? "" : QuoteIfNeeded(field.name) + " ") + name_of(field.type);
  };
  return "STRUCT(" + JoinTexts(Map(type.fields(), declare)) + ")";
}

extern const TypeDefinition kListType{
    .id = TypeId::kList,
    .spell = PlainNestedName,
    .physical = PhysicalType::kList,
    .to_arrow = ListToArrow,
};

extern const TypeDefinition kStructType{
    .id = TypeId::kStruct,
    .spell = PlainNestedName,
    .physical = PhysicalType::kStruct,
    .to_arrow = StructToArrow,
};

extern const TypeDefinition kMapType{
    .id = TypeId::kMap,
    .spell = PlainNestedName,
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
