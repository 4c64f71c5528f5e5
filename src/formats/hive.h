// How Hive partitions are spelt: as folders named key=value.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

struct PartitionName {
  std::string key;
  // Still escaped. Nothing for NULL.
  std::optional<std::string> spelling;
};

// Nothing unless the folder's name is key=value.
std::optional<PartitionName> ParsePartitionFolder(std::string_view folder);
std::string UnescapePartitionText(std::string_view spelling);

// A folder's name holds no type, so the files in it have the keys' types in their metadata.
Result<std::shared_ptr<arrow::KeyValueMetadata>> RecordKeys(const arrow::FieldVector& keys);
arrow::FieldVector RecordedKeys(const arrow::Schema& file);

// A name that no value can lead out of, or turn into another partition's. Fails for empty text.
Result<std::string> PartitionFolder(std::string_view key, std::optional<std::string_view> value);

}  // namespace bowstring
