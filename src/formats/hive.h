// Hive partitions: folders named key=value.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_set.h"
#include "functions/function.h"
#include "io/listing.h"

namespace bowstring {

// A column whose value is the same throughout each file.
struct FileColumn {
  std::shared_ptr<arrow::Field> field;
  // One for each file.
  std::vector<Value> values;
};

struct PartitionKey {
  std::string name;
  // For each file, the value as its folder spells it, or nothing for NULL.
  std::vector<std::optional<std::string>> spellings;
};

std::vector<PartitionKey> PartitionKeys(const std::vector<ListedFile>& files);

// The type is the declared one. Or else it is the first in which all values are written as they
// are here: the one that the files have `recorded`, a guessed one, or VARCHAR.
Result<FileColumn> PartitionColumn(const PartitionKey& key, const DeclaredColumns& declared,
                                   const arrow::FieldVector& recorded, const BindContext& context);

// A folder's name holds no type, so the files in it have the keys' types in their metadata.
Result<std::shared_ptr<arrow::KeyValueMetadata>> RecordKeys(const arrow::FieldVector& keys);
arrow::FieldVector RecordedKeys(const arrow::Schema& file);

// A name that no value can lead out of, or turn into another partition's. Fails for empty text.
Result<std::string> PartitionFolder(std::string_view key, std::optional<std::string_view> value);

}  // namespace bowstring
