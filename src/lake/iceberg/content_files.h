// The data files and delete files of one snapshot.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lake/iceberg/manifest.h"
#include "lake/iceberg/metadata.h"
#include "runtime/task_context.h"

namespace bowstring::iceberg {

// It points into its table's metadata and into a manifest.
struct ContentFile {
  const ManifestEntry* entry = nullptr;
  // Where it is now. Delete files name it by the entry's path.
  std::string path;
  const PartitionSpec* spec = nullptr;
  // The age of its rows, by which deletes apply to it or not.
  int64_t sequence_number = 0;
  // Files with the same spec and partition values have the same number. It is 0 for all if the
  // snapshot has no delete files.
  size_t partition = 0;
};

struct ContentFiles {
  std::vector<ManifestPtr> manifests;
  // By partition, so that a scan needs the deletes of one at a time, and then oldest first.
  std::vector<ContentFile> data;
  std::vector<ContentFile> deletes;
};

Result<ContentFiles> ListContentFiles(const TableMetadata& table, const SnapshotInfo& snapshot,
                                      const FileAccess& access, const TaskContext& query);

// The file's values of those columns that its spec partitions by identity, by their positions. A
// file that came from a Hive table does not have these columns itself.
Result<std::map<int, Value>> PartitionConstants(const ContentFile& file, const LakeFields& columns);

}  // namespace bowstring::iceberg
