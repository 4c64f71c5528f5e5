// A table's metadata file: its schemas, partition specs and snapshots, as of one commit.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/file_access.h"
#include "lake/iceberg/transform.h"
#include "lake/lake_field.h"

namespace bowstring::iceberg {

struct PartitionField {
  int source_id = 0;
  // Its id in the partition tuples of manifests.
  int field_id = 0;
  Transform transform;
};

using PartitionSpec = std::vector<PartitionField>;

struct SnapshotInfo {
  int64_t id = 0;
  std::optional<int> schema_id;
  // Version 1 may name its manifests in place of a list of them.
  std::optional<std::string> manifest_list;
  std::vector<std::string> manifests;
  // Whether its summary counts any data files.
  bool has_data_files = false;
};

struct SnapshotRef {
  int64_t snapshot_id = 0;
  bool is_branch = false;
};

// When a snapshot became the current one.
struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  int64_t snapshot_id = 0;
};

// The paths in it are as its writer recorded them. See file_locator.h.
struct TableMetadata {
  // Where this file was read.
  std::string path;
  std::string uuid;
  std::string location;
  // Where writers were told to put metadata files, if not under `location`.
  std::optional<std::string> metadata_folder;
  std::map<int, LakeFields> schemas;
  int current_schema_id = 0;
  std::map<int, PartitionSpec> specs;
  std::map<int64_t, SnapshotInfo> snapshots;
  // Nothing until the first rows are written.
  std::optional<int64_t> current_snapshot_id;
  std::map<std::string, SnapshotRef> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  // The last few metadata files before this one.
  std::vector<std::string> previous_files;
};

// The schemas and snapshots that it calls current are among those that it has.
Result<TableMetadata> ReadMetadata(const std::string& path, const FileAccess& access);

}  // namespace bowstring::iceberg
