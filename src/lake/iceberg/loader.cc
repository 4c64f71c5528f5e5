// An Iceberg table is a tree of files that never change:
//
//   metadata file -> manifest list of a snapshot -> manifests -> data files and delete files
//
// Loading reads all but the last, and a scan those that it needs.
#include "common/identifier.h"
#include "lake/iceberg/current_metadata.h"
#include "lake/iceberg/delete_reader.h"
#include "lake/iceberg/pruning.h"
#include "lake/iceberg/time_travel.h"
#include "lake/loaders.h"
#include "lake/projected_file.h"

namespace bowstring {
namespace iceberg {
namespace {

class IcebergSnapshot : public Snapshot {
 public:
  IcebergSnapshot(TableMetadata table, FileAccess access)
      : table_(std::move(table)), access_(std::move(access)) {}

  Status Load(const SnapshotChoice& choice, const TaskContext& query) {
    ASSIGN_OR_RETURN(chosen_, choice.In(table_));
    if (columns().empty()) {
      return Error(ErrorCode::kNotSupported, QuoteString(table_.path), " has no columns")
          .ToStatus();
    }
    if (chosen_.snapshot == nullptr) return Status::OK();
    ASSIGN_OR_RETURN(content_, ListContentFiles(table_, *chosen_.snapshot, access_, query));
    ASSIGN_OR_RETURN(deletes_, DeleteIndex::Make(content_));
    for (const ContentFile& data : content_.data) {
      DataFile file{data.path, data.entry->size};
      // Some importers have written -1.
      if (data.entry->rows >= 0) file.rows = data.entry->rows;
      if (deletes_.MayDeleteFrom(content_, files_.size())) file.deleted.reset();
      files_.push_back(std::move(file));
    }
    return Status::OK();
  }

  const LakeFields& columns() const override { return table_.schemas.at(chosen_.schema_id); }
  const std::vector<DataFile>& files() const override { return files_; }

  LakeVersion version() const override {
    const int64_t id = chosen_.snapshot != nullptr ? chosen_.snapshot->id : -1;
    return {TableFormat::kIceberg, table_.path, chosen_.options,
            Concat(table_.uuid, ' ', id, ' ', chosen_.schema_id)};
  }

  bool MayHold(size_t file, const ColumnPath& path,
               const ColumnConstraint& constraint) const override {
    return FileMayHold(content_.data[file], columns(), path, constraint);
  }

  Result<TablePtr> OpenFile(size_t file) const override {
    ASSIGN_OR_RETURN(const auto constants, PartitionConstants(content_.data[file], columns()));
    return OpenProjected(InputFile::OfKnownSize(files_[file].path, files_[file].size, access_),
                         columns(), constants);
  }

  DeletedRowsFinder DeletedRows(const TaskContext& query) const override {
    return std::bind_front(
        &DeleteReader::DeletedRows,
        std::make_shared<DeleteReader>(table_, content_, deletes_, access_, query));
  }

 private:
  // Each of these may point into those before it.
  TableMetadata table_;
  FileAccess access_;
  ChosenSnapshot chosen_;
  ContentFiles content_;
  DeleteIndex deletes_;
  std::vector<DataFile> files_;
};

}  // namespace
}  // namespace iceberg

Result<SnapshotLoader> IcebergLoader(const std::string& location, OptionReader* options,
                                     const FileAccess& access, const BindContext& context) {
  ASSIGN_OR_RETURN(const auto choice,
                   iceberg::SnapshotChoice::FromOptions(options, context.time_zone));
  return SnapshotLoader([=](const TaskContext& query) -> Result<SnapshotPtr> {
    ASSIGN_OR_RETURN(auto table, iceberg::ReadCurrentMetadata(location, access));
    auto snapshot = std::make_shared<iceberg::IcebergSnapshot>(std::move(table), access);
    RETURN_IF_ERROR(snapshot->Load(choice, query));
    return SnapshotPtr(std::move(snapshot));
  });
}

}  // namespace bowstring
