#include "tables/table_split.h"

#include "formats/row_range_scan.h"
#include "tables/memory_table.h"

namespace bowstring {
namespace {

class SharedTable : public Table {
 public:
  SharedTable(TablePtr table, TableShare share)
      : table_(std::move(table)), share_(share), no_rows_(table_->schema()) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return table_->schema(); }
  double EstimateRows() const override { return table_->EstimateRows(); }

  Result<std::unique_ptr<TableScan>> Scan(std::vector<int> columns,
                                          const TaskContext& query) const override {
    ASSIGN_OR_RETURN(std::unique_ptr<TableScan> scan, table_->Scan(columns, query));
    if (auto* ranges = dynamic_cast<RowRangeScan*>(scan.get())) {
      const size_t rows = ranges->row_count();
      ranges->KeepRows({share_.Of(rows, share_.begin), share_.Of(rows, share_.end)});
      return scan;
    }
    const uint64_t middle = share_.whole / 2;
    if (share_.begin <= middle && middle < share_.end) return scan;
    return no_rows_.Scan(std::move(columns), query);
  }

 private:
  TablePtr table_;
  TableShare share_;
  MemoryTable no_rows_;
};

}  // namespace

TablePtr ShareOf(TablePtr table, TableShare share) {
  return std::make_shared<const SharedTable>(std::move(table), share);
}

}  // namespace bowstring
