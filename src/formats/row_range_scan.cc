#include "formats/row_range_scan.h"

namespace bowstring {

void RowRangeScan::AddRowGroup(size_t row_group, size_t rows, size_t morsels) {
  const RowSpan wanted = wanted_rows_.Within(rows_added_, rows);
  const auto boundary = [&](size_t i) { return static_cast<size_t>(UInt128{rows} * i / morsels); };
  for (size_t i = 0; i < morsels; ++i) {
    const RowSpan own{std::max(boundary(i), wanted.begin), std::min(boundary(i + 1), wanted.end)};
    if (own.begin < own.end) morsels_.push_back({row_group, rows_added_, own});
  }
  rows_added_ += rows;
}

Result<std::optional<size_t>> RowRangeScan::Cursor::NextMorsel() {
  const size_t number = scan_->next_++;
  if (number >= scan_->morsels_.size()) return std::nullopt;
  const Morsel& morsel = scan_->morsels_[number];
  row_group_ = morsel.row_group;
  row_group_start_ = morsel.row_group_start;
  ASSIGN_OR_RETURN(left_, Enter(morsel.rows));
  std::ranges::reverse(left_);
  return number;
}

Result<size_t> RowRangeScan::Cursor::NextBatch(size_t batches) {
  while (!left_.empty() && left_.back().begin == left_.back().end) left_.pop_back();
  if (left_.empty()) return 0;
  offset_ = left_.back().begin;
  size_ = std::min({most_rows_, batches * scan_->batch_size_, left_.back().end - offset_});
  left_.back().begin += size_;
  return size_;
}

Result<std::vector<RowSpan>> RowRangeScan::Cursor::Enter(RowSpan rows) { return std::vector{rows}; }

}  // namespace bowstring
