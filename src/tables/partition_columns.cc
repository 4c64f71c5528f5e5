#include "tables/partition_columns.h"

#include <algorithm>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/hive.h"
#include "functions/cast.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

using Spelling = std::optional<std::string>;

// Some writers spell NULL as the word, which is NULL unless it can be text.
bool IsNullIn(const LogicalType& type, const Spelling& spelling) {
  return !spelling ||
         (!IsTextOrBlob(type) && !IsTextual(type) && EqualsIgnoreCase(*spelling, "null"));
}

Result<Value> ValueOf(const Spelling& spelling, const LogicalType& type,
                      const BindContext& context) {
  if (!spelling || IsNullIn(type, spelling)) return Value::Null(type);
  return CastValue(Value::String(UnescapePartitionText(*spelling)), type, context);
}

bool IsWrittenAs(const LogicalType& type, const PartitionKey& key) {
  return std::ranges::all_of(key.spellings, [&](const Spelling& spelling) {
    const Result<Value> value = ValueOf(spelling, type, {});
    return value.ok() &&
           (value->is_null() || ValueText(*value) == UnescapePartitionText(spelling.value_or("")));
  });
}

// Null if no file has one.
ArrowType RecordedType(const std::string& key, const arrow::FieldVector& recorded) {
  ArrowType type;
  for (const auto& field : recorded) {
    if (!EqualsIgnoreCase(field->name(), key)) continue;
    if (type == nullptr) {
      type = field->type();
      continue;
    }
    const auto wider = WidenedType(LogicalType::Of(type), LogicalType::Of(field->type()));
    if (!wider) return arrow::utf8();
    type = wider->ToArrow();
  }
  return type;
}

ArrowType InferKeyType(const PartitionKey& key, const arrow::FieldVector& recorded) {
  if (ArrowType type = RecordedType(key.name, recorded);
      type && IsWrittenAs(LogicalType::Of(type), key))
    return type;
  for (const LogicalType& type : {LogicalType::BigInt(), LogicalType::Double(), LogicalType::Date(),
                                  LogicalType::Timestamp(), LogicalType::Boolean()}) {
    const auto is_null = [&](const Spelling& spelling) { return IsNullIn(type, spelling); };
    if (IsWrittenAs(type, key) && !std::ranges::all_of(key.spellings, is_null))
      return type.ToArrow();
  }
  return arrow::utf8();
}

}  // namespace

std::vector<PartitionKey> PartitionKeys(const std::vector<ListedFile>& files) {
  UnionByName names;
  std::vector<PartitionKey> keys;
  for (size_t file = 0; file < files.size(); ++file) {
    for (const std::string_view folder : files[file].folders) {
      const std::optional<PartitionName> partition = ParsePartitionFolder(folder);
      if (!partition) continue;
      const size_t key = names.Add({partition->key})[0];
      if (key == keys.size())
        keys.push_back({names.names()[key], std::vector<Spelling>(files.size())});
      if (partition->spelling) keys[key].spellings[file] = partition->spelling;
    }
  }
  return keys;
}

Result<FileColumn> PartitionColumn(const PartitionKey& key, const DeclaredColumns& declared,
                                   const arrow::FieldVector& recorded, const BindContext& context) {
  const auto given = declared.TypeOf(key.name);
  const ArrowType type = given ? given->ToArrow() : InferKeyType(key, recorded);
  const LogicalType logical = LogicalType::Of(type);
  ASSIGN_OR_RETURN(auto values, TryMap(key.spellings, [&](const Spelling& spelling) {
                     return ValueOf(spelling, logical, context);
                   }));
  return FileColumn{arrow::field(key.name, type), std::move(values)};
}

}  // namespace bowstring
