// Arrow data in memory as a table.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "plan/table.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {

// Whether its arrays are what its schema says.
Status ValidateTable(const arrow::Table& table);

// A query's result may share the memory of what it has read, which its owner can still change. This
// gives the same rows in memory that nobody else has.
Result<std::shared_ptr<arrow::Table>> OwnedRows(std::shared_ptr<arrow::Table> result);

// Scans the arrays in place. The table is a list of immutable versions. A change builds the next
// version aside and then publishes it, so a failed change leaves nothing behind, and a reader keeps
// the version that it started with.
class MemoryTable : public Table {
 public:
  static Result<std::shared_ptr<MemoryTable>> Make(const std::shared_ptr<arrow::Table>& table);

  explicit MemoryTable(std::shared_ptr<arrow::Schema> schema);
  // The other's rows as they are now.
  MemoryTable(const MemoryTable& other);
  MemoryTable& operator=(const MemoryTable&) = delete;

  // The columns may be in other layouts of the same types.
  Status Append(const arrow::Table& rows);

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;
  double EstimateRows() const override;
  std::optional<size_t> CountRows() const override { return static_cast<size_t>(EstimateRows()); }
  std::optional<arrow::RecordBatchVector> BatchesInMemory() const override { return Batches(); }
  std::optional<Batch> Sample(std::span<const int> columns, size_t rows) const override;

  TablePtr CurrentVersion() const override;

  arrow::RecordBatchVector Batches() const;

 private:
  struct Version;
  std::shared_ptr<const Version> latest() const;

  std::shared_ptr<arrow::Schema> schema_;
  mutable ForkSafeMutex mutex_;
  // Null until the first change.
  std::shared_ptr<const Version> latest_;
};

}  // namespace bowstring
