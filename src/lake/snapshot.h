// One version of a Delta or Iceberg table: all that a scan needs to know of either format.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lake/lake_field.h"
#include "tables/file_snapshot.h"

namespace bowstring {

struct DataFile {
  // Absolute.
  std::string path;
  int64_t size = 0;
  // The rows in the file, deleted ones too, if the table records that.
  std::optional<size_t> rows;
  // How many of them are deleted. Nothing if only DeletedRows can tell.
  std::optional<size_t> deleted = 0;
};

// Immutable, and thread-safe.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  virtual const LakeFields& columns() const = 0;
  // In the same order whenever this version is loaded.
  virtual const std::vector<DataFile>& files() const = 0;
  virtual LakeVersion version() const = 0;

  // False only if the file's partition or statistics show that no row of it meets the constraint.
  virtual bool MayHold(size_t file, const ColumnPath& path,
                       const ColumnConstraint& constraint) const = 0;

  // With the table's columns, and with its deleted rows. See lake/projected_file.h.
  virtual Result<TablePtr> OpenFile(size_t file) const = 0;

  // Gives the positions of a file's deleted rows, ascending and distinct. It is not asked of a file
  // with `deleted` 0. It may keep what files share, such as a delete file that covers several,
  // within the query's memory. Thread-safe. It outlives neither the snapshot nor `query`.
  using DeletedRowsFinder = std::function<Result<std::vector<int64_t>>(size_t file)>;
  virtual DeletedRowsFinder DeletedRows(const TaskContext& query) const = 0;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

// Gives the version that a reader's options ask for. It is called once for each statement, from any
// thread.
using SnapshotLoader = std::function<Result<SnapshotPtr>(const TaskContext&)>;

}  // namespace bowstring
