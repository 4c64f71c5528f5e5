// Changing rows by copy on write: each data file with a changed row is replaced. That needs no
// deletion vectors, which many readers lack.
#include <algorithm>
#include <span>

#include <arrow/table.h>

#include "common/collections.h"
#include "lake/delta/delta_table.h"
#include "lake/snapshot_table.h"
#include "tables/row_scan.h"
#include "tables/zone_map.h"
#include "vector/take.h"

namespace bowstring::delta {
namespace {

size_t LiveRowsOf(const DataFile& file) { return file.rows.value() - file.deleted.value(); }

// Those of the ascending ids that are among `count` from `first`.
std::span<const int64_t> IdsWithin(std::span<const int64_t> ids, size_t first, size_t count) {
  return {std::ranges::lower_bound(ids, static_cast<int64_t>(first)),
          std::ranges::lower_bound(ids, static_cast<int64_t>(first + count))};
}

// The rows, which have the ids from `first`, as the changes leave them.
Batch Changed(Batch rows, size_t first, const TableChanges& changes) {
  const std::span<const int64_t> updated = IdsWithin(changes.updated, first, rows.size);
  if (!updated.empty()) {
    std::vector<RowIndex> picks = AllRows(rows.size);
    for (size_t i = 0; i < updated.size(); ++i) picks[updated[i] - first] = rows.size + i;
    for (size_t i = 0; i < changes.updated_columns.size(); ++i) {
      Vector& column = rows.columns[changes.updated_columns[i]];
      const Vector values =
          changes.values[i].Slice(updated.data() - changes.updated.data(), updated.size());
      column = Take(Concatenate(std::array{column, values}), picks);
    }
  }
  const std::span<const int64_t> deleted = IdsWithin(changes.deleted, first, rows.size);
  if (deleted.empty()) return rows;
  std::vector<RowIndex> kept = AllRows(rows.size);
  for (const int64_t id : deleted) kept[id - first] = kNoRow;
  std::erase(kept, kNoRow);
  return Take(rows, kept);
}

// Reads some files one after another, and applies the changes to their rows.
class ChangedRows {
 public:
  ChangedRows(const DeltaSnapshot& snapshot, const TableChanges& changes, const TaskContext& task)
      : snapshot_(snapshot), changes_(changes), task_(task) {}

  void AddFile(size_t file, size_t first_id) { files_.emplace_back(file, first_id); }

  Result<std::optional<Batch>> Next() {
    for (;; scan_ = nullptr) {
      if (scan_ == nullptr) {
        if (opened_ == files_.size()) return std::nullopt;
        ASSIGN_OR_RETURN(const TablePtr rows,
                         OpenLiveRows(snapshot_, files_[opened_].first, task_));
        ASSIGN_OR_RETURN(scan_, RowScan::Of(rows));
        next_id_ = files_[opened_++].second;
      }
      ASSIGN_OR_RETURN(std::optional<Batch> rows, scan_->Next());
      if (!rows) continue;
      const size_t first = std::exchange(next_id_, next_id_ + rows->size);
      return Changed(std::move(*rows), first, changes_);
    }
  }

 private:
  const DeltaSnapshot& snapshot_;
  const TableChanges& changes_;
  const TaskContext& task_;
  std::vector<std::pair<size_t, size_t>> files_;
  size_t opened_ = 0;
  std::unique_ptr<RowScan> scan_;
  size_t next_id_ = 0;
};

const char* OperationOf(const TableChanges& changes) {
  const bool updates = !changes.updated.empty(), inserts = changes.inserted != nullptr;
  if (changes.deleted.empty() && !updates) return "WRITE";
  if (inserts || (updates && !changes.deleted.empty())) return "MERGE";
  return updates ? "UPDATE" : "DELETE";
}

}  // namespace

// By the files' statistics of the key's first column, which serve where keys rise.
Result<bool> DeltaTable::Writer::MayHaveAny(size_t key, const Batch& values) {
  const int column = table_.rules_.keys[key].columns[0];
  const LogicalType& type = snapshot_->columns()[column].type;
  if (type.num_fields() > 0) return true;
  const ColumnBounds bounds = BoundsOfValues(Flatten(values.columns[0]));
  if (!bounds.has_values) return false;
  const ScanSpec range{{{column}}, {{0, bounds.Least(type), bounds.Most(type)}}};
  transaction_->NoteRead(range);
  for (size_t file = 0; file < snapshot_->files().size(); ++file) {
    if (snapshot_->MayHold(file, range.columns[0], range.filters[0])) return true;
  }
  return false;
}

Status DeltaTable::Writer::Commit(const TableChanges& changes) {
  if (changes.deletes_all) {
    transaction_->RemoveAll();
    return transaction_->Commit("DELETE");
  }
  ChangedRows changed(*snapshot_, changes, task_);
  size_t first = 0;
  for (size_t file = 0; file < snapshot_->files().size(); ++file) {
    const size_t rows = LiveRowsOf(snapshot_->files()[file]);
    const size_t deleted = IdsWithin(changes.deleted, first, rows).size();
    if (deleted > 0 || !IdsWithin(changes.updated, first, rows).empty()) {
      transaction_->Remove(snapshot_->state()->files[file]);
      if (deleted < rows) changed.AddFile(file, first);
    }
    first += rows;
  }
  std::optional<arrow::TableBatchReader> reader;
  const RowSource inserted = changes.inserted ? RowsOf(&reader.emplace(changes.inserted)) : nullptr;
  RETURN_IF_ERROR(transaction_->Write([&]() -> Result<std::optional<Batch>> {
    ASSIGN_OR_RETURN(std::optional<Batch> rows, changed.Next());
    return rows || !inserted ? Result(std::move(rows)) : inserted();
  }));
  return transaction_->Commit(OperationOf(changes));
}

Status DeltaTable::Writer::Optimize() {
  const std::vector<LiveFile>& files = snapshot_->state()->files;
  std::map<std::map<std::string, std::string>, std::vector<size_t>> partitions;
  for (size_t i = 0; i < files.size(); ++i) {
    const FileAction& file = *files[i].action;
    if (file.size < kTargetFileBytes / 2 || file.deletion_vector)
      partitions[file.partition_values].push_back(i);
  }
  transaction_->KeepRows();
  const TableChanges none;
  for (const auto& [values, small] : partitions) {
    if (small.size() == 1 && !files[small[0]].action->deletion_vector) continue;
    ChangedRows rows(*snapshot_, none, task_);
    for (const size_t file : small) {
      rows.AddFile(file, 0);
      transaction_->Remove(files[file]);
    }
    RETURN_IF_ERROR(transaction_->Write([&] { return rows.Next(); }));
  }
  return transaction_->Commit("OPTIMIZE");
}

}  // namespace bowstring::delta
