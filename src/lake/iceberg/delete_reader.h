// Finding the deleted rows of one data file after another, for one scan.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "lake/iceberg/equality_deletes.h"
#include "lake/iceberg/position_deletes.h"

namespace bowstring::iceberg {

// A delete file is read when the first data file needs it. Data files come partition by partition,
// so only the deletes of the last few are kept, and those that apply to all. Thread-safe. It
// outlives none of its arguments.
class DeleteReader {
 public:
  DeleteReader(const TableMetadata& table, const ContentFiles& files, const DeleteIndex& index,
               const FileAccess& access, const TaskContext& query)
      : table_(table), files_(files), index_(index), access_(access), query_(query) {}

  // Ascending and distinct.
  Result<std::vector<int64_t>> DeletedRows(size_t file);

 private:
  using LoadedKeys = std::map<const DeleteGroup*, std::shared_ptr<const EqualityDeletes>>;

  struct Applicable {
    std::shared_ptr<const PositionDeletes> positions;
    std::vector<std::shared_ptr<const EqualityDeletes>> equalities;
  };

  struct PartitionDeletes {
    // The last data file that has needed them.
    size_t file = 0;
    LoadedKeys keys;
    std::shared_ptr<const PositionDeletes> positions;
  };

  PartitionDeletes& EnterPartitionOf(size_t file);
  Result<Applicable> LoadFor(size_t file);
  Status LoadKeysFor(const ContentFile& data, const EqualityGroups& groups, LoadedKeys* loaded,
                     Applicable* applicable) const;

  const TableMetadata& table_;
  const ContentFiles& files_;
  const DeleteIndex& index_;
  const FileAccess& access_;
  const TaskContext& query_;

  std::mutex mutex_;
  LoadedKeys global_keys_;
  std::map<size_t, PartitionDeletes> partitions_;
};

}  // namespace bowstring::iceberg
