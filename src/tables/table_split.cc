#include "tables/table_split.h"

#include "formats/row_range_scan.h"
#include "tables/memory_table.h"

namespace bowstring {
namespace {

class SplitTable : public Table {
 public:
  SplitTable(TablePtr table, TableSplit split)
      : table_(std::move(table)), split_(split), no_rows_(table_->schema()) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return table_->schema(); }
  double EstimateRows() const override { return table_->EstimateRows(); }

  Result<std::unique_ptr<TableScan>> Scan(std::vector<int> columns,
                                          const TaskContext& query) const override {
    ASSIGN_OR_RETURN(std::unique_ptr<TableScan> scan, table_->Scan(columns, query));
    if (auto* ranges = dynamic_cast<RowRangeScan*>(scan.get())) {
      const size_t rows = ranges->row_count();
      ranges->KeepRows({split_.Of(rows, split_.begin), split_.Of(rows, split_.end)});
      return scan;
    }
    const uint64_t middle = split_.whole / 2;
    if (split_.begin <= middle && middle < split_.end) return scan;
    return no_rows_.Scan(std::move(columns), query);
  }

 private:
  TablePtr table_;
  TableSplit split_;
  MemoryTable no_rows_;
};

}  // namespace

TablePtr SplitOf(TablePtr table, TableSplit split) {
  return std::make_shared<const SplitTable>(std::move(table), split);
}

}  // namespace bowstring
