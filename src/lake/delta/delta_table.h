// A Delta table of an attached folder, which statements can change.
#pragma once

#include <memory>
#include <string>

#include "lake/delta/delta_snapshot.h"
#include "lake/delta/transaction.h"
#include "plan/table_rules.h"
#include "plan/writable_table.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/turn_lock.h"

namespace bowstring::delta {

// As with a table in memory, each query reads the latest version, and the writers of one session
// take turns. Its definition never changes: once the log has another, its queries fail.
class DeltaTable : public WritableTable {
 public:
  class Writer;

  // `name` is that of its folder.
  static Result<std::shared_ptr<DeltaTable>> Open(std::string name, Location location,
                                                  const StatePtr& state, bool is_read_only);

  const std::string& name() const { return name_; }
  const Location& location() const { return location_; }
  const Definition& definition() const { return *definition_; }

  // Takes a later state of the same definition for its latest.
  Result<std::shared_ptr<const DeltaSnapshot>> Follow(const StatePtr& state) const;

  // Fails if it is attached to be read only, or needs a writer feature that we lack.
  Status CheckWritable() const;
  // Fails too if its rules could not be read.
  Status CheckChangeable() const { return CheckWritable() & rules_status_; }

  const TableRules& rules() const override { return rules_; }
  Result<std::unique_ptr<Writer>> StartWriter(const TaskContext& task);
  Result<std::unique_ptr<TableWriter>> StartWrite(const TaskContext& task) override;
  // For rows that do not depend on the table's. It waits for no other writer.
  Status Append(const RowSource& rows) const;

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override { return latest().rows->CountRows(); }
  double EstimateRows() const override { return latest().rows->EstimateRows(); }
  ColumnStatistics Statistics(int column) const override {
    return latest().rows->Statistics(column);
  }
  // This says only that workers can read it. They are sent the query's version.
  const OpenedFiles* files() const override { return &no_version_; }
  TablePtr CurrentVersion() const override;

 private:
  struct Version {
    std::shared_ptr<const DeltaSnapshot> snapshot;
    TablePtr rows;
  };

  Version latest() const;
  Result<std::shared_ptr<const DeltaSnapshot>> Refresh() const;
  // Making one walks all of the files, so the latest snapshot's is kept.
  TablePtr TableOf(const std::shared_ptr<const DeltaSnapshot>& snapshot) const;
  // That of the writer whose turn it is, if `task` is part of its statement. Null if not.
  TablePtr VersionOfWriter(const TaskContext* task) const;
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;

  std::string name_;
  Location location_{"", FileAccess({})};
  bool is_read_only_ = false;
  DefinitionPtr definition_;
  std::shared_ptr<arrow::Schema> schema_;
  TableRules rules_;
  Status rules_status_;
  OpenedFiles no_version_{.lake = LakeVersion()};

  TurnLock writers_;
  mutable ForkSafeMutex mutex_;
  mutable Version latest_;
  TablePtr writers_version_;
};

// While it lives, the statement's queries read the version that it started with, and what they
// read is noted in its transaction.
class DeltaTable::Writer : public TableWriter {
 public:
  Writer(DeltaTable* table, TurnLock::Turn turn, std::shared_ptr<const DeltaSnapshot> snapshot,
         const TaskContext& task);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() override;

  Transaction& transaction() { return *transaction_; }

  // rewriting.cc
  Result<bool> MayHaveAny(size_t key, const Batch& values) override;
  Status Commit(const TableChanges& changes) override;
  // Merges the small files of each partition, and leaves out their deleted rows.
  Status Optimize();

 private:
  DeltaTable& table_;
  TurnLock::Turn turn_;
  std::shared_ptr<const DeltaSnapshot> snapshot_;
  const TaskContext& task_;
  std::shared_ptr<Transaction> transaction_;
};

}  // namespace bowstring::delta
