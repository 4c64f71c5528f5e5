#include "lake/snapshot_table.h"

#include <mutex>
#include <numeric>

#include "common/collections.h"
#include "common/identifier.h"
#include "lake/deleted_rows.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

// Empty unless that of every file is known.
std::vector<size_t> LiveRowCounts(const std::vector<DataFile>& files) {
  std::vector<size_t> counts;
  for (const DataFile& file : files) {
    if (!file.rows || !file.deleted || *file.deleted > *file.rows) return {};
    counts.push_back(*file.rows - *file.deleted);
  }
  return counts;
}

Status NotAsRecorded(const DataFile& file, const std::string& detail) {
  return Error(ErrorCode::kInvalidFile, QuoteString(file.path), " is not what its table records")
      .Detail(detail)
      .ToStatus();
}

Result<TablePtr> OpenWithout(const Snapshot& snapshot,
                             const Snapshot::DeletedRowsFinder& deleted_rows, size_t file) {
  const DataFile& recorded = snapshot.files()[file];
  ASSIGN_OR_RETURN(TablePtr table, snapshot.OpenFile(file));
  const size_t rows = table->CountRows().value();
  if (recorded.rows.value_or(rows) != rows)
    return NotAsRecorded(recorded, Concat("it has ", rows, " rows, and not ", *recorded.rows));
  if (recorded.deleted == 0) return table;
  ASSIGN_OR_RETURN(std::vector<int64_t> deleted, deleted_rows(file));
  if (!deleted.empty() && (deleted[0] < 0 || std::cmp_greater_equal(deleted.back(), rows)))
    return NotAsRecorded(recorded, "a row is deleted that it does not have");
  if (recorded.deleted.value_or(deleted.size()) != deleted.size()) {
    return NotAsRecorded(
        recorded, Concat(deleted.size(), " of its rows are deleted, and not ", *recorded.deleted));
  }
  return WithoutRows(std::move(table), std::move(deleted));
}

class SnapshotTable : public Table {
 public:
  SnapshotTable(SnapshotPtr snapshot, std::optional<TableSplit> split)
      : snapshot_(std::move(snapshot)),
        schema_(SchemaOf(snapshot_->columns())),
        split_(split),
        row_counts_(LiveRowCounts(snapshot_->files())),
        opened_{.lake = snapshot_->version()} {
    constexpr double kUsualBytesPerRow = 32;
    for (const DataFile& file : snapshot_->files()) {
      estimate_ += file.rows ? static_cast<double>(*file.rows)
                             : static_cast<double>(file.size) / kUsualBytesPerRow;
      has_deleted_rows_ |= file.deleted != 0;
    }
    if (!split_ && row_counts_.size() == snapshot_->files().size())
      count_ = std::reduce(row_counts_.begin(), row_counts_.end());
  }

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override { return count_; }
  double EstimateRows() const override { return count_ ? static_cast<double>(*count_) : estimate_; }
  const OpenedFiles* files() const override { return &opened_; }

  ColumnStatistics Statistics(int column) const override {
    if (snapshot_->files().empty()) return {};
    const std::scoped_lock lock(mutex_);
    if (!footers_) {
      // The same two files are asked of every column.
      footers_.emplace(Define([this, kept = std::map<size_t, Result<TablePtr>>()](
                                  size_t file) mutable -> Result<TablePtr> {
        if (!kept.contains(file)) kept.emplace(file, snapshot_->OpenFile(file));
        return kept.at(file);
      }));
    }
    return footers_->Statistics(column);
  }

  Result<std::optional<Value>> ExactStatistic(Statistic statistic, int column,
                                              const TaskContext& query) const override {
    if (!count_) return std::nullopt;
    if (statistic == Statistic::kRows) return Value::Int64(static_cast<int64_t>(*count_));
    if (has_deleted_rows_) return std::nullopt;
    return FileTable(Define(LiveRowsFor(query))).ExactStatistic(statistic, column, query);
  }

 private:
  using Opener = std::function<Result<TablePtr>(size_t)>;

  Opener LiveRowsFor(const TaskContext& query) const {
    return std::bind_front(OpenWithout, std::cref(*snapshot_), snapshot_->DeletedRows(query));
  }

  FileTable::Definition Define(Opener open) const {
    return {.file_names = Map(snapshot_->files(), std::mem_fn(&DataFile::path)),
            .file_set = {schema_, estimate_, std::move(open), {}, row_counts_},
            .stored = schema_->fields(),
            .may_hold = std::bind_front(&Snapshot::MayHold, snapshot_),
            .sizes = Map(snapshot_->files(), std::mem_fn(&DataFile::size))};
  }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    FileTable::Definition files = Define(LiveRowsFor(query));
    if (split_) files = KeepSplit(std::move(files), *split_);
    return ScanFiles(std::make_shared<const FileTable::Definition>(std::move(files)), spec, query);
  }

  SnapshotPtr snapshot_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<TableSplit> split_;
  std::vector<size_t> row_counts_;
  OpenedFiles opened_;
  std::optional<size_t> count_;
  double estimate_ = 0;
  bool has_deleted_rows_ = false;

  mutable ForkSafeMutex mutex_;
  mutable std::optional<FileTable> footers_;
};

}  // namespace

TablePtr TableOfSnapshot(SnapshotPtr snapshot) {
  return std::make_shared<const SnapshotTable>(std::move(snapshot), std::nullopt);
}

TablePtr SplitOfSnapshot(SnapshotPtr snapshot, TableSplit split) {
  return std::make_shared<const SnapshotTable>(std::move(snapshot), split);
}

Result<TablePtr> OpenLiveRows(const Snapshot& snapshot, size_t file, const TaskContext& query) {
  return OpenWithout(snapshot, snapshot.DeletedRows(query), file);
}

}  // namespace bowstring
