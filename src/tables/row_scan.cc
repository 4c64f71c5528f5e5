#include "tables/row_scan.h"

#include <numeric>

#include <arrow/type.h>

#include "runtime/cancellation.h"

namespace bowstring {

Result<std::unique_ptr<RowScan>> RowScan::Of(const TablePtr& table) {
  std::vector<int> columns(table->schema()->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  return Of(table, WholeColumns(columns));
}

Result<std::unique_ptr<RowScan>> RowScan::Of(TablePtr table, std::vector<ColumnPath> columns) {
  auto rows = std::make_unique<RowScan>();
  rows->width_ = columns.size();
  rows->table_ = std::move(table);
  const TaskContext* query = CurrentQuery::Get();
  if (query == nullptr) {
    rows->own_query_ =
        std::make_unique<TaskContext>(SessionOptions(), std::make_shared<MemoryBudget>(),
                                      std::make_shared<QueryMonitor>(), arrow::StopToken());
    query = rows->own_query_.get();
  }
  ASSIGN_OR_RETURN(rows->scan_, rows->table_->Scan({std::move(columns)}, *query));
  ASSIGN_OR_RETURN(rows->cursor_, rows->scan_->MakeCursor());
  return rows;
}

Result<std::optional<Batch>> RowScan::Next() {
  Batch batch;
  while (batch.size == 0) {
    CheckCancelled();
    if (!is_in_morsel_) {
      ASSIGN_OR_RETURN(const std::optional<size_t> morsel, cursor_->NextMorsel());
      if (!morsel) return std::nullopt;
    }
    ASSIGN_OR_RETURN(batch.size, cursor_->NextBatch(1));
    is_in_morsel_ = batch.size > 0;
  }
  for (size_t i = 0; i < width_; ++i) {
    ASSIGN_OR_RETURN(batch.columns.emplace_back(), cursor_->Read(i, std::nullopt));
  }
  return batch;
}

}  // namespace bowstring
