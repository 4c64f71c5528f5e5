#include "lake/lake_field.h"

#include <arrow/type.h>

#include "common/collections.h"

namespace bowstring {

LakeField StructField(LakeFields fields) {
  LogicalType type = LogicalType::Struct(
      Map(fields, [](const LakeField& own) { return LogicalType::Field{own.name, own.type}; }));
  return {.type = std::move(type), .children = std::move(fields)};
}

LakeField ListField(LakeField element) {
  LogicalType type = LogicalType::List(element.type);
  return {.type = std::move(type), .children = {std::move(element)}};
}

LakeField MapField(LakeField key, LakeField value) {
  LogicalType type = LogicalType::Map(key.type, value.type);
  LakeField entry{.type = type.element(), .children = {std::move(key), std::move(value)}};
  return {.type = std::move(type), .children = {std::move(entry)}};
}

std::shared_ptr<arrow::Schema> SchemaOf(const LakeFields& columns) {
  return arrow::schema(Map(columns, [](const LakeField& column) {
    return arrow::field(column.name, column.type.ToArrow(), column.is_nullable);
  }));
}

}  // namespace bowstring
