// Iceberg's schemas and types, as lake fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "lake/lake_field.h"
#include "plan/scan_spec.h"

namespace bowstring::iceberg {

// By field id, what a field is called in the data files that have no ids.
using NameMapping = std::unordered_map<int, std::vector<std::string>>;

// These throw Malformed or Unsupported.
NameMapping ParseNameMapping(std::string_view json);
LakeFields ParseSchema(const nlohmann::json& schema, const NameMapping& mapping);

const LakeField& FieldAt(const LakeFields& columns, const ColumnPath& path);

// The column that holds the field with this id, where each struct on the way has only the field
// that leads there. Nothing if there is none outside lists and maps.
std::optional<LakeField> ColumnReducedTo(const LakeFields& columns, int id);

}  // namespace bowstring::iceberg
