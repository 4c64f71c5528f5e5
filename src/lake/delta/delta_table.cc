#include "lake/delta/delta_table.h"

#include <arrow/type.h>

#include "common/identifier.h"
#include "lake/delta/features.h"
#include "lake/delta/stored_rules.h"
#include "lake/snapshot_table.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {
namespace {

// It answers nothing from statistics, so that all reading is by a scan.
class TrackedVersion : public Table {
 public:
  TrackedVersion(TablePtr rows, const std::shared_ptr<Transaction>& transaction)
      : rows_(std::move(rows)), transaction_(transaction) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return rows_->schema(); }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override { return rows_->CountRows(); }
  double EstimateRows() const override { return rows_->EstimateRows(); }

 private:
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    if (const auto transaction = transaction_.lock()) transaction->NoteRead(spec);
    return rows_->Scan(spec, query);
  }

  TablePtr rows_;
  std::weak_ptr<Transaction> transaction_;
};

}  // namespace

Result<std::shared_ptr<DeltaTable>> DeltaTable::Open(std::string name, Location location,
                                                     const StatePtr& state, bool is_read_only) {
  auto table = std::make_shared<DeltaTable>();
  table->name_ = std::move(name);
  table->location_ = std::move(location);
  table->is_read_only_ = is_read_only;
  table->definition_ = state->definition;
  table->schema_ = SchemaOf(state->definition->schema.columns);
  table->rules_status_ =
      DecodeRules(state->definition->metadata.Property(kRulesProperty), table->schema_->fields())
          .Value(&table->rules_);
  RETURN_IF_ERROR(table->Follow(state));
  return table;
}

DeltaTable::Version DeltaTable::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

Result<std::shared_ptr<const DeltaSnapshot>> DeltaTable::Follow(const StatePtr& state) const {
  if (Version known = latest(); known.snapshot != nullptr && known.snapshot->state() == state)
    return std::move(known.snapshot);
  auto snapshot = std::make_shared<DeltaSnapshot>(location_, state);
  // Statements tell rows by their positions in the table.
  RETURN_IF_ERROR(snapshot->CountAllRows());
  Version next{snapshot, TableOfSnapshot(snapshot)};
  const std::scoped_lock lock(mutex_);
  std::swap(latest_, next);
  return snapshot;
}

Result<std::shared_ptr<const DeltaSnapshot>> DeltaTable::Refresh() const {
  ASSIGN_OR_RETURN(const StatePtr state, LoadLatest(location_));
  if (state != nullptr && !state->is_dropped && state->definition->IsSameAs(*definition_))
    return Follow(state);
  return Error(ErrorCode::kWriteConflict, "table ", Quoted(name_),
               " was altered, renamed or dropped after the query was planned")
      .Hint("run the SQL again, or create the DataFrame and any view of it again")
      .ToStatus();
}

TablePtr DeltaTable::VersionOfWriter(const TaskContext* task) const {
  const std::scoped_lock lock(mutex_);
  return task != nullptr && writers_.IsHeldByCallerOf(*task) ? writers_version_ : nullptr;
}

TablePtr DeltaTable::CurrentVersion() const {
  if (TablePtr pinned = VersionOfWriter(CurrentQuery::Get())) return pinned;
  const auto snapshot = Refresh();
  if (!snapshot.ok()) throw Failure(snapshot.status());
  return TableOf(*snapshot);
}

TablePtr DeltaTable::TableOf(const std::shared_ptr<const DeltaSnapshot>& snapshot) const {
  Version known = latest();
  return known.snapshot == snapshot ? std::move(known.rows) : TableOfSnapshot(snapshot);
}

// Queries scan the version that they have pinned, so this serves only a writer's check of keys.
Result<std::unique_ptr<TableScan>> DeltaTable::MakeScan(const ScanSpec& spec,
                                                        const TaskContext& query) const {
  if (const TablePtr pinned = VersionOfWriter(&query)) return pinned->Scan(spec, query);
  return Error(ErrorCode::kInternal, "a query has pinned no version of its table").ToStatus();
}

Status DeltaTable::CheckWritable() const {
  if (!is_read_only_)
    return delta::CheckWritable(location_.root, definition_->protocol, definition_->metadata);
  return Error(ErrorCode::kAccessDenied, "table ", Quoted(name_), " is attached READ_ONLY")
      .ToStatus();
}

Result<std::unique_ptr<DeltaTable::Writer>> DeltaTable::StartWriter(const TaskContext& task) {
  RETURN_IF_ERROR(CheckWritable());
  if (writers_.IsHeldByCallerOf(task)) {
    return Error(ErrorCode::kWriteConflict, "table ", Quoted(name_),
                 " is being changed by the statement that has called this one")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(TurnLock::Turn turn, writers_.Acquire(task));
  ASSIGN_OR_RETURN(auto snapshot, Refresh());
  return std::make_unique<Writer>(this, std::move(turn), std::move(snapshot), task);
}

Result<std::unique_ptr<TableWriter>> DeltaTable::StartWrite(const TaskContext& task) {
  return StartWriter(task);
}

Status DeltaTable::Append(const RowSource& rows) const {
  RETURN_IF_ERROR(CheckWritable());
  Transaction transaction(location_, latest().snapshot->state());
  RETURN_IF_ERROR(transaction.Write(rows));
  return transaction.Commit("WRITE");
}

DeltaTable::Writer::Writer(DeltaTable* table, TurnLock::Turn turn,
                           std::shared_ptr<const DeltaSnapshot> snapshot, const TaskContext& task)
    : table_(*table),
      turn_(std::move(turn)),
      snapshot_(std::move(snapshot)),
      task_(task),
      transaction_(std::make_shared<Transaction>(table->location_, snapshot_->state())) {
  TablePtr tracked = std::make_shared<TrackedVersion>(table_.TableOf(snapshot_), transaction_);
  const std::scoped_lock lock(table_.mutex_);
  table_.writers_version_ = std::move(tracked);
}

DeltaTable::Writer::~Writer() {
  const std::scoped_lock lock(table_.mutex_);
  table_.writers_version_ = nullptr;
}

}  // namespace bowstring::delta
