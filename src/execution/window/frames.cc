#include "execution/window/frames.h"

#include "vector/compare.h"

namespace bowstring {
namespace {

using Bound = expr::FrameBound;
using Unit = expr::Frame::Unit;

// One end of every row's frame: its first row, or the row after its last.
class EdgeFinder {
 public:
  EdgeFinder(const expr::Window& window, const WindowInput& input, bool is_end,
             const RangeBounds& range)
      : window_(window),
        input_(input),
        is_end_(is_end),
        bound_(is_end ? window.frame.end : window.frame.start),
        key_(range.key),
        limit_(is_end ? range.end : range.start) {
    for (size_t row = 0; window.frame.unit == Unit::kGroups && row < input.size(); ++row) {
      if (input.peers[row].begin == row) groups_.push_back(input.peers[row]);
      group_of_.push_back(groups_.size() - 1);
    }
  }

  // For the rows in order.
  RowIndex Find(RowIndex row) {
    const RowRange partition = input_.partitions[row];
    if (bound_.kind == Bound::Kind::kUnboundedPreceding) return partition.begin;
    if (bound_.kind == Bound::Kind::kUnboundedFollowing) return partition.end;
    const Int128 offset = bound_.kind == Bound::Kind::kPreceding ? -bound_.offset : bound_.offset;
    if (window_.frame.unit == Unit::kRows)
      return std::clamp<Int128>(row + offset + (is_end_ ? 1 : 0), partition.begin, partition.end);
    if (window_.frame.unit == Unit::kGroups) {
      const Int128 group = group_of_[row] + offset;
      if (group < group_of_[partition.begin]) return partition.begin;
      return group > group_of_[partition.end - 1] ? partition.end
                                                  : Edge(groups_[static_cast<size_t>(group)]);
    }
    if (!bound_.has_offset() || key_.IsNull(row)) return Edge(input_.peers[row]);
    // The edge is near the last row's, though adding months can move it back.
    last_ = std::clamp(last_, partition.begin, partition.end);
    while (last_ < partition.end && IsBefore(last_, row)) ++last_;
    while (last_ > partition.begin && !IsBefore(last_ - 1, row)) --last_;
    return last_;
  }

 private:
  RowIndex Edge(RowRange range) const { return is_end_ ? range.end : range.begin; }

  bool IsBefore(RowIndex other, RowIndex row) const {
    const SortOrder order = window_.order[0];
    if (key_.IsNull(other)) return order.nulls_first;
    const int sign = CompareRows(key_, other, limit_, row) * (order.descending ? -1 : 1);
    return sign < 0 || (sign == 0 && is_end_);
  }

  const expr::Window& window_;
  const WindowInput& input_;
  bool is_end_;
  Bound bound_;
  const Vector& key_;
  const Vector& limit_;
  std::vector<RowRange> groups_;
  std::vector<RowIndex> group_of_;
  RowIndex last_ = 0;
};

RowRange Within(RowRange piece, RowRange frame) {
  const RowIndex begin = std::clamp(piece.begin, frame.begin, frame.end);
  return {begin, std::clamp(piece.end, begin, frame.end)};
}

}  // namespace

std::function<FramePieces(size_t)> FramesOf(const expr::Window& window, const WindowInput& input,
                                            const RangeBounds& range) {
  EdgeFinder start(window, input, false, range);
  EdgeFinder end(window, input, true, range);
  std::vector<RowRange> frames(input.size());
  for (RowIndex row = 0; row < frames.size(); ++row) {
    frames[row].begin = start.Find(row);
    frames[row].end = std::max(frames[row].begin, end.Find(row));
  }
  return [frames = std::move(frames), exclusion = window.frame.exclusion,
          peers = input.peers](RowIndex row) -> FramePieces {
    using enum expr::Frame::Exclusion;
    const RowRange frame = frames[row];
    if (exclusion == kNoOthers) return {frame};
    const RowRange self{row, row + 1};
    const RowRange gap = exclusion == kCurrentRow ? self : peers[row];
    return {Within({0, gap.begin}, frame), exclusion == kTies ? Within(self, frame) : RowRange(),
            Within({gap.end, kNoRow}, frame)};
  };
}

}  // namespace bowstring
