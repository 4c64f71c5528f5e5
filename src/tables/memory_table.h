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

// Scans the arrays in place. A scan sees the rows that were there when it started.
class MemoryTable : public Table {
 public:
  static Result<std::shared_ptr<MemoryTable>> Make(const std::shared_ptr<arrow::Table>& table);

  explicit MemoryTable(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  // The columns may be in other layouts of the same types.
  Status Append(const arrow::Table& rows);

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;
  double EstimateRows() const override;
  std::optional<size_t> CountRows() const override { return static_cast<size_t>(EstimateRows()); }
  std::optional<arrow::RecordBatchVector> BatchesInMemory() const override { return Batches(); }
  std::optional<Batch> Sample(std::span<const int> columns, size_t rows) const override;

  arrow::RecordBatchVector Batches() const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  mutable ForkSafeMutex mutex_;
  arrow::RecordBatchVector batches_;
  int64_t rows_ = 0;
};

}  // namespace bowstring
