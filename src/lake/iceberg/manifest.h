// Manifests, which list a snapshot's files, and the manifest list, which lists those.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_access.h"
#include "lake/iceberg/avro_file.h"

namespace bowstring::iceberg {

// What a manifest list says of one manifest. Version 1 may give no more than the path.
struct ManifestInfo {
  std::string path;
  int64_t length = 0;
  std::optional<int> spec_id;
  int64_t sequence_number = 0;
  int64_t added_snapshot_id = 0;
  // Those that were added and those that existed.
  std::optional<int64_t> live_files;
};

enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes };

// A file that is part of the snapshot. Its views are of its Manifest.
struct ManifestEntry {
  Content content = Content::kData;
  bool is_added = false;
  // Nothing if it is to be inherited from the manifest list.
  std::optional<int64_t> sequence_number;
  std::string_view path;
  int64_t size = 0;
  int64_t rows = 0;
  // A record.
  AvroValue partition;
  // Maps by field id.
  AvroValue null_counts;
  AvroValue nan_counts;
  AvroValue lower_bounds;
  AvroValue upper_bounds;
  // Of equality deletes, the ids of the key's fields, in ascending order.
  std::vector<int> equality_ids;
  // Of position deletes, the path of their data file if they have only one.
  std::optional<std::string_view> only_data_file;
};

struct Manifest {
  std::unique_ptr<const AvroFile> file;
  // From the file's header.
  int spec_id = 0;
  std::vector<ManifestEntry> entries;

  size_t bytes() const { return file->bytes() + (entries.capacity() * sizeof(ManifestEntry)); }
};

using ManifestPtr = std::shared_ptr<const Manifest>;

// The reserved ids of the two columns of a position delete file.
inline constexpr int kDeletedFilePathId = 2147483546;
inline constexpr int kDeletedPositionId = 2147483545;

Result<std::vector<ManifestInfo>> ReadManifestList(const std::string& path,
                                                   const FileAccess& access);

// Fails if it lists a file that cannot be read, such as one in ORC.
Result<ManifestPtr> ReadManifest(const ManifestInfo& info, const FileAccess& access);

}  // namespace bowstring::iceberg
