// A scan of the batches of readers that the program has supplied.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bowstring/table_provider.h"
#include "plan/table.h"

namespace bowstring {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;

using Partitions = std::vector<TableProvider::Partition>;

// Called once, when the first rows are wanted, so that the runtime filters are as narrow as can be.
using PartitionLister = std::function<Result<Partitions>(const ScanSpec&)>;

// A batch has either the spec's columns of `table`, or all of them. `who` is blamed for one that
// has not.
std::unique_ptr<TableScan> ScanReader(std::string who, std::shared_ptr<arrow::Schema> table,
                                      const ScanSpec& spec, PartitionLister list,
                                      const TaskContext& query);

// The next batch that has rows, checked as above, with just `columns`; null at the end.
Result<std::shared_ptr<arrow::RecordBatch>> ReadChecked(std::string_view who,
                                                        arrow::RecordBatchReader* reader,
                                                        const arrow::Schema& table,
                                                        const std::vector<int>& columns);

// Reads partitions one after another, with one open at a time.
class PartitionReader {
 public:
  PartitionReader() = default;
  explicit PartitionReader(Partitions partitions) : partitions_(std::move(partitions)) {}

  // As ReadChecked.
  Result<std::shared_ptr<arrow::RecordBatch>> Read(std::string_view who, const arrow::Schema& table,
                                                   const std::vector<int>& columns);

 private:
  Partitions partitions_;
  size_t next_ = 0;
  // After the partitions, as it may refer to what they hold.
  ReaderPtr reader_;
};

}  // namespace bowstring
