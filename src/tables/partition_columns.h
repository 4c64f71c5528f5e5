// The columns that a table gets from the Hive partitions that its files are in.
#pragma once

#include <memory>
#include <optional>
#include <string>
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

// The type is the declared one. Otherwise it is the first of these that prints every value just as
// its folder spells it: the type that the files have `recorded`, an inferred one, or VARCHAR.
Result<FileColumn> PartitionColumn(const PartitionKey& key, const DeclaredColumns& declared,
                                   const arrow::FieldVector& recorded, const BindContext& context);

}  // namespace bowstring
