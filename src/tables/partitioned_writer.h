// Writing rows into Hive partitions.
#pragma once

#include <string>
#include <vector>

#include "formats/write/encoder.h"
#include "io/folder.h"

namespace bowstring {

// As the schema spells them. Fails for a column that cannot be a key.
Result<std::vector<std::string>> KeyColumnNames(const arrow::Schema& schema,
                                                const std::vector<std::string>& keys);

// The columns `keys` name folders below `folder`, and are left out of the files. Rows are gathered
// in memory and written in rounds, each with a file for every partition that has rows, so only
// one file is ever open.
Status WritePartitions(arrow::RecordBatchReader* rows, const std::vector<std::string>& keys,
                       const Encoder& encode, const Folder& folder, const std::string& extension);

}  // namespace bowstring
