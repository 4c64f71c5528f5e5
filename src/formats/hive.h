// Hive partitions: folders named key=value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file_group.h"
#include "formats/io/listing.h"
#include "functions/function.h"

namespace bowstring {

// A column whose value is the same throughout each file.
struct FileColumn {
  std::shared_ptr<arrow::Field> field;
  // One for each file.
  std::vector<Value> values;
};

// A key that is not declared has a type only if all its values are written as that type's are.
Result<std::vector<FileColumn>> PartitionColumns(const std::vector<ListedFile>& files,
                                                 const DeclaredColumns& declared,
                                                 const BindContext& context);

// A name that no value can lead out of, or turn into another partition's.
std::string PartitionFolder(std::string_view key, std::optional<std::string_view> value);

}  // namespace bowstring
