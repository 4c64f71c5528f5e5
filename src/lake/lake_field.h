// A column of a lake table, and how it is found in the table's data files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/logical_type.h"

namespace bowstring {

// A column, a field of a struct, or the elements of a list or a map.
struct LakeField {
  std::string name;
  LogicalType type;
  bool is_nullable = true;
  // If set, it finds the field in every file that has field ids, whatever its name is there.
  std::optional<int> id{};
  // What else the field is found by.
  std::vector<std::string> stored_names{};
  // One for each of the type's fields. So a map has one, a struct of its key and its value.
  std::vector<LakeField> children{};
};

using LakeFields = std::vector<LakeField>;

// The nested types. Each has `type` and `children`, and no name yet.
LakeField StructField(LakeFields fields);
LakeField ListField(LakeField element);
LakeField MapField(LakeField key, LakeField value);

std::shared_ptr<arrow::Schema> SchemaOf(const LakeFields& columns);

}  // namespace bowstring
