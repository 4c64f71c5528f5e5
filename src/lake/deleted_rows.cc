#include "lake/deleted_rows.h"

#include <algorithm>
#include <ranges>

namespace bowstring {
namespace {

using Positions = std::span<const int64_t>;

// A window of this cursor is the live rows of one of its input's.
class LiveRowCursor : public ScanCursor {
 public:
  LiveRowCursor(std::unique_ptr<ScanCursor> input, Positions deleted)
      : input_(std::move(input)), deleted_(deleted) {}

  Result<std::optional<size_t>> NextMorsel() override { return input_->NextMorsel(); }

  Result<size_t> NextBatch(size_t batches) override {
    for (;;) {
      ASSIGN_OR_RETURN(const size_t size, input_->NextBatch(batches));
      if (size == 0) return 0;
      const auto first = static_cast<int64_t>(input_->first_row_id().value());
      auto next = std::ranges::lower_bound(deleted_, first);
      first_row_id_ = first - (next - deleted_.begin());
      live_.clear();
      if (next == deleted_.end() || std::cmp_greater_equal(*next - first, size)) return size;
      for (RowIndex row = 0; row < size; ++row) {
        if (next != deleted_.end() && *next == first + row) {
          ++next;
        } else {
          live_.push_back(row);
        }
      }
      if (!live_.empty()) return live_.size();
    }
  }

  std::optional<size_t> first_row_id() const override { return first_row_id_; }

  Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
    if (live_.empty()) return input_->Read(column, rows);
    if (!rows) return input_->Read(column, live_);
    picked_.resize(rows->size());
    std::ranges::transform(*rows, picked_.begin(), [&](RowIndex row) { return live_[row]; });
    return input_->Read(column, picked_);
  }

 private:
  std::unique_ptr<ScanCursor> input_;
  Positions deleted_;
  size_t first_row_id_ = 0;
  // Empty if the window has no deleted row.
  std::vector<RowIndex> live_;
  std::vector<RowIndex> picked_;
};

class LiveRowScan : public TableScan {
 public:
  LiveRowScan(std::unique_ptr<TableScan> input, Positions deleted)
      : input_(std::move(input)), deleted_(deleted) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    ASSIGN_OR_RETURN(std::unique_ptr<ScanCursor> cursor, input_->MakeCursor());
    return std::make_unique<LiveRowCursor>(std::move(cursor), deleted_);
  }
  size_t morsel_count() const override { return input_->morsel_count(); }
  size_t max_cursors() const override { return input_->max_cursors(); }

 private:
  std::unique_ptr<TableScan> input_;
  Positions deleted_;
};

class LiveRows : public Table {
 public:
  LiveRows(TablePtr file, std::vector<int64_t> deleted)
      : file_(std::move(file)),
        deleted_(std::move(deleted)),
        count_(file_->CountRows().value() - deleted_.size()) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return file_->schema(); }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override { return count_; }
  double EstimateRows() const override { return static_cast<double>(count_); }

 private:
  // The position in the file of the live row with this number, or the file's end.
  size_t PositionOf(size_t live) const {
    live = std::min(live, count_);
    const auto all = std::views::iota(size_t{0}, deleted_.size());
    const auto is_before = [&](size_t i) { return deleted_[i] - i <= live; };
    return live + (std::ranges::partition_point(all, is_before) - all.begin());
  }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    ScanSpec own = spec;
    // The file's first rows may be deleted ones.
    own.limit.reset();
    if (spec.rows != kAllRows) own.rows = {PositionOf(spec.rows.begin), PositionOf(spec.rows.end)};
    ASSIGN_OR_RETURN(std::unique_ptr<TableScan> input, file_->Scan(own, query));
    return std::make_unique<LiveRowScan>(std::move(input), deleted_);
  }

  TablePtr file_;
  std::vector<int64_t> deleted_;
  size_t count_;
};

}  // namespace

TablePtr WithoutRows(TablePtr file, std::vector<int64_t> deleted) {
  if (deleted.empty()) return file;
  return std::make_shared<const LiveRows>(std::move(file), std::move(deleted));
}

}  // namespace bowstring
