#include "lake/delta/delta_snapshot.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "lake/delta/deletion_vector.h"
#include "lake/delta/partition_values.h"
#include "lake/delta/statistics.h"
#include "lake/projected_file.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {

DeltaSnapshot::DeltaSnapshot(Location table, StatePtr state)
    : table_(std::move(table)), state_(std::move(state)), schema_(state_->definition->schema) {
  files_ = Map(state_->files, [](const LiveFile& file) {
    const FileAction& action = *file.action;
    const int64_t deleted = action.deletion_vector ? action.deletion_vector->cardinality : 0;
    return DataFile{file.path, action.size, action.rows, deleted};
  });
}

Status DeltaSnapshot::CountAllRows() {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (files_[i].rows) continue;
    CheckCancelled();
    ASSIGN_OR_RETURN(const TablePtr file, OpenFile(i));
    files_[i].rows = file->CountRows();
  }
  return Status::OK();
}

LakeVersion DeltaSnapshot::version() const {
  return {TableFormat::kDelta,
          table_.root,
          {{"version", std::to_string(state_->version)}},
          state_->definition->metadata.id};
}

bool DeltaSnapshot::MayHold(size_t file, const ColumnPath& path,
                            const ColumnConstraint& constraint) const {
  return delta::MayHold(schema_, *state_->files[file].action, path, constraint);
}

Result<TablePtr> DeltaSnapshot::OpenFile(size_t file) const {
  std::map<int, Value> constants;
  for (const int column : schema_.partition_columns) {
    ASSIGN_OR_RETURN(constants[column],
                     PartitionValueOf(*state_->files[file].action, schema_.columns[column]));
  }
  return OpenProjected(InputFile::OfKnownSize(files_[file].path, files_[file].size, table_.access),
                       schema_.columns_to_read, constants);
}

Snapshot::DeletedRowsFinder DeltaSnapshot::DeletedRows(const TaskContext&) const {
  return [this](size_t file) {
    return ReadDeletionVector(table_, state_->files[file].action->deletion_vector.value());
  };
}

bool MayHold(const TableSchema& schema, const FileAction& file, const ColumnPath& path,
             const ColumnConstraint& constraint) {
  const LakeField& column = schema.columns[path.column];
  if (std::ranges::count(schema.partition_columns, path.column) == 0)
    return MayHold(file.statistics, column, path, constraint);
  // One that is damaged is reported when its file is opened.
  const Result<Value> value = PartitionValueOf(file, column);
  return !value.ok() || constraint.Admits(*value);
}

}  // namespace bowstring::delta
