// Ids that are far apart are read by scans of their own, so that no file or row group between them
// is opened or fetched. Within such a range of rows, windows without a picked row are not decoded.
#include "execution/sort/picked_rows.h"

#include <algorithm>
#include <mutex>

#include "common/collections.h"

namespace bowstring {
namespace {

class PickedScan : public TableScan {
 public:
  PickedScan(const Table& table, std::span<const size_t> ids, ScanSpec spec,
             const TaskContext& query)
      : table_(table), ids_(ids), spec_(std::move(spec)), query_(query) {
    // Nearer rows may share a page, and each scan takes time in proportion to the row groups.
    constexpr size_t kLeastGap = 131'072, kMostScans = 64;
    gap_ = std::max(kLeastGap, table.CountRows().value_or(0) / kMostScans);
  }

  size_t morsel_count() const override { return ids_.size(); }
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Cursor>(this);
  }

 private:
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(PickedScan* scan) : scan_(*scan) {}

    // Under the lock, so that morsels are numbered in order. A cursor that there is no memory for
    // stops, and leaves the range open. The first cursor of a range never does.
    Result<std::optional<size_t>> NextMorsel() override {
      const std::scoped_lock lock(scan_.mutex_);
      for (;; scan_.current_ = nullptr) {
        if (scan_.current_ == nullptr) RETURN_IF_ERROR(scan_.OpenNext());
        if (scan_.current_ == nullptr) return std::nullopt;
        if (range_ != scan_.current_) {
          number_ = scan_.cursors_;
          if (number_ >= scan_.current_->max_cursors()) return std::nullopt;
          ++scan_.cursors_;
          input_ = nullptr;
          range_ = scan_.current_;
          ASSIGN_OR_RETURN(input_, range_->MakeCursor());
        }
        ASSIGN_OR_RETURN(const auto morsel, input_->NextMorsel());
        if (morsel) return scan_.morsels_++;
        // A set of files may have come to one that allows fewer cursors.
        if (number_ >= range_->max_cursors()) return std::nullopt;
      }
    }

    Result<size_t> NextBatch(size_t batches) override {
      const std::span<const size_t> ids = scan_.ids_;
      for (rows_.clear(); rows_.empty();) {
        ASSIGN_OR_RETURN(const size_t size, input_->NextBatch(batches));
        if (size == 0) break;
        const size_t start = input_->first_row_id().value();
        first_ = std::ranges::lower_bound(ids, start) - ids.begin();
        for (size_t i = first_; i < ids.size() && ids[i] < start + size; ++i)
          rows_.push_back(ids[i] - start);
      }
      return rows_.size();
    }

    std::optional<size_t> first_row_id() const override { return first_; }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      if (!rows) return input_->Read(column, rows_);
      return input_->Read(column, Map(*rows, [&](RowIndex row) { return rows_[row]; }));
    }

   private:
    PickedScan& scan_;
    // Among the cursors of `range_`.
    size_t number_ = 0;
    std::shared_ptr<TableScan> range_;
    std::unique_ptr<ScanCursor> input_;
    // The picked rows of the input's window, and the position of the first among all ids.
    std::vector<RowIndex> rows_;
    size_t first_ = 0;
  };

  Status OpenNext() {
    if (next_ == ids_.size()) return Status::OK();
    cursors_ = 0;
    const size_t begin = ids_[next_++];
    while (next_ < ids_.size() && ids_[next_] - ids_[next_ - 1] < gap_) ++next_;
    ASSIGN_OR_RETURN(
        current_,
        table_.Scan({.columns = spec_.columns, .rows = {begin, ids_[next_ - 1] + 1}}, query_));
    return Status::OK();
  }

  const Table& table_;
  std::span<const size_t> ids_;
  ScanSpec spec_;
  const TaskContext& query_;
  size_t gap_;
  std::mutex mutex_;
  std::shared_ptr<TableScan> current_;
  // How many `current_` has made.
  size_t cursors_ = 0;
  // The first id that no scan has been opened for.
  size_t next_ = 0;
  size_t morsels_ = 0;
};

class PickedTable : public Table {
 public:
  PickedTable(TablePtr table, std::vector<size_t> ids)
      : table_(std::move(table)), ids_(std::move(ids)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return table_->schema(); }
  bool reads_fields() const override { return table_->reads_fields(); }
  std::optional<size_t> CountRows() const override { return ids_.size(); }
  double EstimateRows() const override { return static_cast<double>(ids_.size()); }

 private:
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    if (spec.rows != kAllRows)
      return Error(ErrorCode::kInternal, "picked rows have no ranges").ToStatus();
    return std::make_unique<PickedScan>(*table_, ids_, spec, query);
  }

  TablePtr table_;
  std::vector<size_t> ids_;
};

}  // namespace

TablePtr PickRows(TablePtr table, std::vector<size_t> ids) {
  return std::make_shared<PickedTable>(std::move(table), std::move(ids));
}

}  // namespace bowstring
