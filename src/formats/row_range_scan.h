// What scans share that cut a table into ranges of rows.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "logical/table_provider.h"

namespace bowstring {

// Rows [begin, end) of one part of a table, such as a record batch or a row group.
struct Morsel {
  size_t part;
  size_t begin;
  size_t end;
};

class RowRangeScan : public TableScan {
 public:
  explicit RowRangeScan(const QueryContext& query) : batch_size_(query.batch_size()) {}

  size_t morsel_count() const override { return morsels_.size(); }

  // In `pieces` morsels of about one size.
  void AddPart(size_t part, size_t rows, size_t pieces) {
    for (size_t i = 0; i < pieces && rows > 0; ++i) {
      morsels_.push_back({part, static_cast<size_t>(UInt128{rows} * i / pieces),
                          static_cast<size_t>(UInt128{rows} * (i + 1) / pieces)});
    }
  }

  // Leaves only reading to be written.
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(RowRangeScan* scan) : scan_(scan) {}

    Result<std::optional<size_t>> NextMorsel(std::span<const ColumnConstraint> constraints) final {
      const size_t number = scan_->next_++;
      if (number >= scan_->morsels_.size()) return std::nullopt;
      morsel_ = scan_->morsels_[number];
      size_ = 0;
      ASSIGN_OR_RETURN(const bool is_wanted, Enter(constraints));
      if (!is_wanted) morsel_.end = morsel_.begin;
      return number;
    }

    Result<size_t> NextWindow() final {
      morsel_.begin += size_;
      return size_ = std::min(scan_->batch_size_, morsel_.end - morsel_.begin);
    }

   protected:
    // Called for each new morsel. False skips it.
    virtual Result<bool> Enter(std::span<const ColumnConstraint> /*constraints*/) { return true; }

    // The window: `size()` rows of `part()`, from `offset()`.
    size_t part() const { return morsel_.part; }
    size_t offset() const { return morsel_.begin; }
    size_t size() const { return size_; }

   private:
    RowRangeScan* scan_;
    Morsel morsel_{};
    size_t size_ = 0;
  };

 private:
  size_t batch_size_;
  std::vector<Morsel> morsels_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace bowstring
