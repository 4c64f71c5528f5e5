// One version of a Delta table, as a scan needs it.
#pragma once

#include "lake/delta/log.h"
#include "lake/snapshot.h"

namespace bowstring::delta {

class DeltaSnapshot : public Snapshot {
 public:
  DeltaSnapshot(Location table, StatePtr state);

  // Reads the footers of the files whose rows the log does not count.
  Status CountAllRows();

  const StatePtr& state() const { return state_; }

  const LakeFields& columns() const override { return schema_.columns; }
  // One for each of the state's.
  const std::vector<DataFile>& files() const override { return files_; }
  LakeVersion version() const override;
  bool MayHold(size_t file, const ColumnPath& path,
               const ColumnConstraint& constraint) const override;
  Result<TablePtr> OpenFile(size_t file) const override;
  DeletedRowsFinder DeletedRows(const TaskContext& query) const override;

 private:
  Location table_;
  StatePtr state_;
  const TableSchema& schema_;
  std::vector<DataFile> files_;
};

// False only if the file's partition or statistics show that no row of it meets the constraint.
bool MayHold(const TableSchema& schema, const FileAction& file, const ColumnPath& path,
             const ColumnConstraint& constraint);

}  // namespace bowstring::delta
