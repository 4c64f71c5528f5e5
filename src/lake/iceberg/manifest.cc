#include "lake/iceberg/manifest.h"

#include <algorithm>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/read_errors.h"
#include "lake/iceberg/decompress.h"
#include "lake/iceberg/malformed.h"
#include "types/numbers.h"

namespace bowstring::iceberg {
namespace {

// The specification's field ids. Writers differ in the names.
enum ManifestFieldId {
  kStatus = 0,
  kDataFile = 2,
  kSequenceNumber = 3,

  kFilePath = 100,
  kFileFormat = 101,
  kPartition = 102,
  kRecordCount = 103,
  kFileSize = 104,
  kNullCounts = 110,
  kLowerBounds = 125,
  kUpperBounds = 128,
  kFileKey = 131,
  kContent = 134,
  kEqualityIds = 135,
  kNanCounts = 137,
  kReferencedDataFile = 143,

  kManifestPath = 500,
  kManifestLength = 501,
  kSpecId = 502,
  kAddedSnapshotId = 503,
  kAddedFiles = 504,
  kExistingFiles = 505,
  kManifestSequenceNumber = 515,
  kManifestKey = 519,
};

enum EntryStatus { kExisting, kAdded, kDeleted };

void CheckNotEncrypted(const AvroValue& key) {
  if (!key.is_null() && !key.AsBytes().empty()) throw Unsupported("encryption is not supported");
}

ManifestInfo ParseManifestInfo(const AvroRecord& record) {
  CheckNotEncrypted(record[kManifestKey]);
  ManifestInfo info{std::string(record[kManifestPath].AsBytes()), record[kManifestLength].AsLong(),
                    record[kSpecId].AsInt(),
                    record[kManifestSequenceNumber].AsOptionalLong().value_or(0),
                    record[kAddedSnapshotId].AsOptionalLong().value_or(0)};
  if (!record[kAddedFiles].is_null() && !record[kExistingFiles].is_null())
    info.live_files = int64_t{record[kAddedFiles].AsInt()} + record[kExistingFiles].AsInt();
  return info;
}

void CheckIsParquet(const AvroRecord& file) {
  const std::string format = AsciiUpper(file[kFileFormat].AsBytes());
  if (format == "PUFFIN") throw Unsupported("deletion vectors are not supported");
  if (format != "PARQUET") {
    throw Unsupported("it lists ", QuoteString(file[kFilePath].AsBytes()), ", which is ", format,
                      ", and only Parquet files are supported");
  }
  CheckNotEncrypted(file[kFileKey]);
}

std::vector<int> EqualityIdsOf(const AvroRecord& file) {
  std::vector<int> ids = Map(file[kEqualityIds].Items(), std::mem_fn(&AvroValue::AsInt));
  if (ids.empty()) throw Malformed("an equality delete file has no key");
  std::ranges::sort(ids);
  return ids;
}

std::optional<std::string_view> OnlyDataFileOf(const AvroRecord& file) {
  if (!file[kReferencedDataFile].is_null()) return file[kReferencedDataFile].AsBytes();
  const AvroValue lower = file[kLowerBounds].Lookup(kDeletedFilePathId);
  const AvroValue upper = file[kUpperBounds].Lookup(kDeletedFilePathId);
  if (lower.is_null() || upper.is_null() || lower.AsBytes() != upper.AsBytes()) return std::nullopt;
  return lower.AsBytes();
}

ManifestEntry ParseEntry(const AvroRecord& record) {
  const AvroRecord file(record[kDataFile]);
  CheckIsParquet(file);
  const int64_t content = file[kContent].AsOptionalLong().value_or(0);
  if (content < 0 || content > static_cast<int>(Content::kEqualityDeletes))
    throw Malformed("a file has the unknown content ", content);
  ManifestEntry entry{.content = static_cast<Content>(content),
                      .is_added = record[kStatus].AsLong() == kAdded,
                      .sequence_number = record[kSequenceNumber].AsOptionalLong(),
                      .path = file[kFilePath].AsBytes(),
                      .size = file[kFileSize].AsLong(),
                      .rows = file[kRecordCount].AsLong(),
                      .partition = file[kPartition],
                      .null_counts = file[kNullCounts],
                      .nan_counts = file[kNanCounts],
                      .lower_bounds = file[kLowerBounds],
                      .upper_bounds = file[kUpperBounds]};
  if (entry.size < 0) throw Malformed("a file has a negative size");
  if (entry.content == Content::kEqualityDeletes) entry.equality_ids = EqualityIdsOf(file);
  if (entry.content == Content::kPositionDeletes) entry.only_data_file = OnlyDataFileOf(file);
  return entry;
}

}  // namespace

Result<std::vector<ManifestInfo>> ReadManifestList(const std::string& path,
                                                   const FileAccess& access) {
  return GuardRead(path, [&]() -> Result<std::vector<ManifestInfo>> {
    ASSIGN_OR_RETURN(const std::string bytes, ReadMetadataBytes(path, access));
    ASSIGN_OR_RETURN(const auto file, AvroFile::Parse(bytes));
    std::vector<ManifestInfo> manifests;
    file->ForEachRecord(
        [&](const AvroRecord& record) { manifests.push_back(ParseManifestInfo(record)); });
    return manifests;
  });
}

Result<ManifestPtr> ReadManifest(const ManifestInfo& info, const FileAccess& access) {
  return GuardRead(info.path, [&]() -> Result<ManifestPtr> {
    ASSIGN_OR_RETURN(const std::string bytes, ReadMetadataBytes(info.path, access));
    auto manifest = std::make_shared<Manifest>();
    ASSIGN_OR_RETURN(manifest->file, AvroFile::Parse(bytes));
    manifest->spec_id = static_cast<int>(
        ParseInteger(manifest->file->Property("partition-spec-id").value_or("0")).value_or(-1));
    manifest->file->ForEachRecord([&](const AvroRecord& record) {
      const int64_t status = record[kStatus].AsLong();
      if (status < kExisting || status > kDeleted)
        throw Malformed("a file has the unknown status ", status);
      if (status != kDeleted) manifest->entries.push_back(ParseEntry(record));
    });
    // An Avro file that ends after any of its blocks looks whole.
    if (info.live_files ? std::ssize(manifest->entries) < *info.live_files
                        : std::ssize(bytes) < info.length)
      return Status::Invalid("it is shorter than its manifest list says");
    return ManifestPtr(std::move(manifest));
  });
}

}  // namespace bowstring::iceberg
