// What scans share that cut a table into ranges of rows.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "plan/table.h"

namespace bowstring {

// Rows [begin, end) of one part of a table, such as a record batch or a row group.
struct RowSpan {
  size_t begin = 0;
  size_t end = 0;
};

inline constexpr RowSpan kAllRows{0, SIZE_MAX};

class RowRangeScan : public TableScan {
 public:
  explicit RowRangeScan(const TaskContext& query)
      : batch_size_(query.batch_size()), budget_(query.budget()) {}

  size_t morsel_count() const override { return std::min(morsels_.size(), max_cursors()); }
  // How many there is memory for; at least one.
  virtual size_t max_cursors() const { return SIZE_MAX; }

  // In `pieces` morsels of about one size.
  void AddRowGroup(size_t row_group, size_t rows, size_t morsels) {
    for (size_t i = 0; i < morsels && rows > 0; ++i) {
      morsels_.push_back({row_group,
                          {static_cast<size_t>(UInt128{rows} * i / morsels),
                           static_cast<size_t>(UInt128{rows} * (i + 1) / morsels)}});
    }
  }

  size_t row_count() const {
    size_t count = 0;
    for (const Morsel& morsel : morsels_) count += morsel.rows.end - morsel.rows.begin;
    return count;
  }

  // Leaves out all other rows. They count through all parts.
  void KeepRows(RowSpan kept) {
    size_t first = 0;
    for (Morsel& morsel : morsels_) {
      const RowSpan own = morsel.rows;
      const size_t end = first + (own.end - own.begin);
      morsel.rows = {own.begin + (std::clamp(kept.begin, first, end) - first),
                     own.begin + (std::clamp(kept.end, first, end) - first)};
      first = end;
    }
    std::erase_if(morsels_, [](const Morsel& m) { return m.rows.begin == m.rows.end; });
  }

  // Leaves only reading to be written.
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(RowRangeScan* scan)
        : scan_(scan), memory_(scan->budget_, "scan"), most_rows_(scan->batch_size_) {}

    Result<std::optional<size_t>> NextMorsel(std::span<const ColumnConstraint> constraints) final {
      const size_t number = scan_->next_++;
      if (number >= scan_->morsels_.size()) return std::nullopt;
      row_group_ = scan_->morsels_[number].row_group;
      ASSIGN_OR_RETURN(left_, Enter(scan_->morsels_[number].rows, constraints));
      std::ranges::reverse(left_);
      return number;
    }

    Result<size_t> NextWindow() final {
      while (!left_.empty() && left_.back().begin == left_.back().end) left_.pop_back();
      if (left_.empty()) return 0;
      offset_ = left_.back().begin;
      size_ = std::min(most_rows_, left_.back().end - offset_);
      left_.back().begin += size_;
      return size_;
    }

   protected:
    // Called for each new morsel. Gives those of its rows that are worth reading, in order.
    virtual Result<std::vector<RowSpan>> Enter(RowSpan rows,
                                               std::span<const ColumnConstraint> /*constraints*/) {
      return std::vector{rows};
    }

    // The window: `size()` rows of `part()`, from `offset()`.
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
    size_t most_rows_;
    // What is left of the morsel, last rows first.
    std::vector<RowSpan> left_;
    size_t row_group_ = 0;
    size_t offset_ = 0;
    size_t size_ = 0;
  };

 private:
  struct Morsel {
    size_t row_group;
    RowSpan rows;
  };

  size_t batch_size_;
  std::shared_ptr<MemoryBudget> budget_;
  std::vector<Morsel> morsels_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace bowstring
