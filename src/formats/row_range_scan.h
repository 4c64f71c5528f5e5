// The base of scans whose morsels are ranges of rows within row groups. A row group is any run of
// rows that is stored together, such as one of Parquet's, or a record batch.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "plan/table.h"

namespace bowstring {

class RowRangeScan : public TableScan {
 public:
  RowRangeScan(const ScanSpec& spec, const TaskContext& query)
      : wanted_rows_(spec.rows), batch_size_(query.batch_size()), budget_(query.budget()) {}

  size_t morsel_count() const override { return std::min(morsels_.size(), max_cursors()); }

  // Cuts the table's next `rows` into `morsels` of about one size, and keeps what the spec wants.
  void AddRowGroup(size_t row_group, size_t rows, size_t morsels);

  // A subclass implements Read.
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(RowRangeScan* scan) : scan_(scan), memory_(scan->budget_, "scan") {}

    Result<std::optional<size_t>> NextMorsel() final;
    Result<size_t> NextBatch(size_t batches) final;
    std::optional<size_t> first_row_id() const final { return row_group_start_ + offset_; }

   protected:
    // Called for each new morsel. Gives those of its rows that are worth reading, in order.
    virtual Result<std::vector<RowSpan>> Enter(RowSpan rows);

    // The window: `size()` rows of `row_group()`, from `offset()`.
    size_t row_group() const { return row_group_; }
    size_t offset() const { return offset_; }
    size_t size() const { return size_; }

    // For the windows from now on.
    void set_most_rows(size_t rows) { most_rows_ = rows; }

    // For what it has decoded.
    MemoryReservation& memory() { return memory_; }

   private:
    RowRangeScan* scan_;
    MemoryReservation memory_;
    size_t most_rows_ = SIZE_MAX;
    // What is left of the morsel, last rows first.
    std::vector<RowSpan> left_;
    size_t row_group_ = 0;
    size_t row_group_start_ = 0;
    size_t offset_ = 0;
    size_t size_ = 0;
  };

 private:
  struct Morsel {
    size_t row_group;
    // The position in the table of the row group's first row.
    size_t row_group_start;
    RowSpan rows;
  };

  RowSpan wanted_rows_;
  size_t batch_size_;
  std::shared_ptr<MemoryBudget> budget_;
  size_t rows_added_ = 0;
  std::vector<Morsel> morsels_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace bowstring
