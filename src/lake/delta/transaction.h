// One change of a Delta table, which becomes its next version wholly or not at all.
#pragma once

#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "lake/delta/data_files.h"
#include "lake/delta/log.h"
#include "plan/scan_spec.h"

namespace bowstring::delta {

class Transaction {
 public:
  // `base` is the version that the change is made to. It is null for a new table.
  Transaction(Location table, StatePtr base);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  // Removes the files that were written, unless they may be part of the table.
  ~Transaction();

  // The change depends on the rows that this scan may give. Thread-safe.
  void NoteRead(const ScanSpec& scan);

  // Before any Write. `rules` is as stored_rules.h makes it.
  Status Redefine(const Layout& layout, const std::string& rules);
  // It only moves rows to other files.
  void KeepRows() { changes_data_ = false; }

  void Remove(const LiveFile& file);
  void RemoveAll();
  Status Write(const RowSource& rows);

  // Makes the next version, after those that others have made meanwhile. Fails with write_conflict
  // if one of them has changed what this one has read. `operation` is for the table's history.
  Status Commit(const std::string& operation);

 private:
  struct Read {
    std::vector<ColumnPath> columns;
    std::vector<ColumnConstraint> filters;
  };

  bool is_redefined() const { return base_ == nullptr || definition_ != base_->definition; }
  bool MayHaveRead(const FileAction& file) const;
  Status CheckConflict(const delta::Commit& winner) const;
  Status Conflict(const char* what) const;
  Status Explained(const Status& status) const;
  std::string CommitText(const std::string& operation);
  Result<bool> TryCreate(int64_t version, const std::string& text);
  Status CheckLogIsOurs(int64_t version, const std::string& previous);

  Location table_;
  StatePtr base_;
  DefinitionPtr definition_;
  std::string id_ = RandomUuid();
  std::mutex mutex_;
  std::vector<Read> reads_;
  std::vector<FileAction> added_;
  // By their absolute paths.
  std::map<std::string, FileActionPtr> removed_;
  bool changes_data_ = true;
  bool may_be_committed_ = false;
};

}  // namespace bowstring::delta
