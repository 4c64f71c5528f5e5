#include "lake/iceberg/content_files.h"

#include <algorithm>
#include <unordered_map>

#include "io/background_task.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "lake/iceberg/file_locator.h"
#include "lake/iceberg/manifest_cache.h"
#include "lake/iceberg/values.h"

namespace bowstring::iceberg {
namespace {

class FileLister {
 public:
  FileLister(const TableMetadata& table, const FileAccess& access)
      : table_(table), access_(access), locator_(table) {}

  Result<ContentFiles> List(const SnapshotInfo& snapshot, const TaskContext& query) {
    RETURN_IF_ERROR(ListManifests(snapshot));
    files_.manifests.resize(infos_.size());
    const auto read = [&](size_t i) {
      RETURN_IF_ERROR(query.CheckRunning());
      return ReadManifestOnce(infos_[i], table_.uuid, list_path_, access_)
          .Value(&files_.manifests[i]);
    };
    const bool is_remote = !infos_.empty() && IsUrl(infos_[0].path);
    RETURN_IF_ERROR(ForEachFile(query, is_remote, infos_.size(), read));
    const auto is_delete = [](const ManifestEntry& own) { return own.content != Content::kData; };
    has_deletes_ = std::ranges::any_of(files_.manifests, [&](const ManifestPtr& manifest) {
      return std::ranges::any_of(manifest->entries, is_delete);
    });
    // Writers put the newest manifest first.
    for (size_t i = infos_.size(); i-- > 0;) {
      RETURN_IF_ERROR(query.CheckRunning());
      RETURN_IF_ERROR(
          GuardRead(infos_[i].path, [&] { return AddFiles(infos_[i], *files_.manifests[i]); }));
    }
    std::ranges::stable_sort(files_.data, {}, [](const ContentFile& file) {
      return std::pair(file.partition, file.sequence_number);
    });
    return std::move(files_);
  }

 private:
  Status ListManifests(const SnapshotInfo& snapshot) {
    if (snapshot.manifest_list) {
      ASSIGN_OR_RETURN(list_path_, locator_.Locate(*snapshot.manifest_list));
      ASSIGN_OR_RETURN(infos_, ReadManifestList(list_path_, access_));
      if (infos_.empty() && snapshot.has_data_files)
        return CannotRead(list_path_, Status::Invalid("it is empty, but its snapshot has files"));
    } else {
      for (const std::string& path : snapshot.manifests) infos_.push_back({path});
    }
    for (ManifestInfo& info : infos_) {
      ASSIGN_OR_RETURN(info.path, locator_.Locate(info.path));
    }
    return Status::OK();
  }

  Status AddFiles(const ManifestInfo& info, const Manifest& manifest) {
    const int spec_id = info.spec_id.value_or(manifest.spec_id);
    const auto spec = table_.specs.find(spec_id);
    if (spec == table_.specs.end())
      return Status::Invalid("its table has no partition spec ", spec_id);
    if (!manifest.entries.empty()) RETURN_IF_ERROR(CheckTuple(manifest.entries[0], spec->second));
    for (const ManifestEntry& entry : manifest.entries) {
      if (!entry.sequence_number && !entry.is_added && info.sequence_number != 0)
        return Status::Invalid("a file from an earlier snapshot has no sequence number");
      ContentFile file{.entry = &entry,
                       .spec = &spec->second,
                       .sequence_number = entry.sequence_number.value_or(info.sequence_number)};
      ASSIGN_OR_RETURN(file.path, locator_.Locate(entry.path));
      if (has_deletes_) {
        const std::string key = Concat(spec_id, ' ', PartitionKey(entry.partition));
        file.partition = partitions_.emplace(key, partitions_.size()).first->second;
      }
      (entry.content == Content::kData ? files_.data : files_.deletes).push_back(std::move(file));
    }
    return Status::OK();
  }

  // A value that is missing would be taken for NULL.
  static Status CheckTuple(const ManifestEntry& entry, const PartitionSpec& spec) {
    for (const PartitionField& field : spec) {
      if (field.transform.kind != Transform::Kind::kVoid &&
          !AvroRecord(entry.partition).Has(field.field_id))
        return Status::Invalid("its partitions lack the field with the id ", field.field_id);
    }
    return Status::OK();
  }

  const TableMetadata& table_;
  const FileAccess& access_;
  FileLocator locator_;
  std::string list_path_;
  std::vector<ManifestInfo> infos_;
  bool has_deletes_ = false;
  std::unordered_map<std::string, size_t> partitions_;
  ContentFiles files_;
};

}  // namespace

Result<ContentFiles> ListContentFiles(const TableMetadata& table, const SnapshotInfo& snapshot,
                                      const FileAccess& access, const TaskContext& query) {
  return FileLister(table, access).List(snapshot, query);
}

Result<std::map<int, Value>> PartitionConstants(const ContentFile& file,
                                                const LakeFields& columns) {
  return GuardRead(file.path, [&]() -> Result<std::map<int, Value>> {
    std::map<int, Value> constants;
    for (const PartitionField& field : *file.spec) {
      const auto column =
          std::ranges::find(columns, std::optional(field.source_id), &LakeField::id);
      if (field.transform.kind != Transform::Kind::kIdentity || column == columns.end()) continue;
      constants[static_cast<int>(column - columns.begin())] =
          DecodePartitionValue(AvroRecord(file.entry->partition)[field.field_id], column->type);
    }
    return constants;
  });
}

}  // namespace bowstring::iceberg
