// A scan of the batches of a reader that the program has supplied.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "plan/table.h"

namespace bowstring {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;

// Called once, when the first rows are wanted, so that the runtime filters are as narrow as can be.
using ReaderOpener = std::function<Result<ReaderPtr>(const ScanSpec&)>;

// A batch has either the spec's columns of `table`, or all of them. `who` is blamed for one that
// has not.
std::unique_ptr<TableScan> ScanReader(std::string who, std::shared_ptr<arrow::Schema> table,
                                      const ScanSpec& spec, ReaderOpener open,
                                      const TaskContext& query);

// The next batch that has rows, checked as above, with just `columns`; null at the end.
Result<std::shared_ptr<arrow::RecordBatch>> ReadChecked(std::string_view who,
                                                        arrow::RecordBatchReader* reader,
                                                        const arrow::Schema& table,
                                                        const std::vector<int>& columns);

}  // namespace bowstring
