#include "tables/table_split.h"

namespace bowstring {
namespace {

class EmptyScan : public TableScan {
 public:
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override { return std::make_unique<Cursor>(); }
  size_t morsel_count() const override { return 0; }

 private:
  struct Cursor : ScanCursor {
    Result<std::optional<size_t>> NextMorsel() override { return std::nullopt; }
    Result<size_t> NextBatch(size_t /*batches*/) override { return 0; }
    Result<Vector> Read(size_t, std::optional<Selection>) override { return Vector(); }
  };
};

class SplitTable : public Table {
 public:
  SplitTable(TablePtr table, TableSplit split) : table_(std::move(table)), split_(split) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return table_->schema(); }
  double EstimateRows() const override { return table_->EstimateRows(); }
  bool reads_fields() const override { return table_->reads_fields(); }

 private:
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    if (const std::optional<size_t> rows = table_->CountRows()) {
      ScanSpec own = spec;
      own.rows = {split_.Of(*rows, split_.begin), split_.Of(*rows, split_.end)};
      return table_->Scan(own, query);
    }
    const uint64_t middle = split_.whole / 2;
    if (split_.begin <= middle && middle < split_.end) return table_->Scan(spec, query);
    return std::make_unique<EmptyScan>();
  }

  TablePtr table_;
  TableSplit split_;
};

}  // namespace

TablePtr SplitOf(TablePtr table, TableSplit split) {
  return std::make_shared<const SplitTable>(std::move(table), split);
}

}  // namespace bowstring
