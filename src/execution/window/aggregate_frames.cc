// Aggregates over frames, from nothing but merging states. A frame that extends the one before
// starts from its state; any other is merged from a few nodes of a segment tree.
#include <numeric>

#include "common/collections.h"
#include "execution/window/frames.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Rows = std::vector<RowIndex>;

// Frames in terms of the rows that pass the filter, each once however many rows in a run have it.
struct DistinctFrames {
  DistinctFrames(const WindowInput& input, Selection rows) : of_row(input.size()) {
    Rows passed_before;
    if (rows.size() < input.size()) {
      passed_before.resize(input.size() + 1);
      for (const RowIndex row : rows) passed_before[row + 1] = 1;
      std::partial_sum(passed_before.begin(), passed_before.end(), passed_before.begin());
    }
    for (size_t row = 0; row < input.size(); ++row) {
      FramePieces pieces = input.frame(row);
      for (RowRange& piece : pieces) {
        if (!passed_before.empty()) piece = {passed_before[piece.begin], passed_before[piece.end]};
      }
      if (frames.empty() || pieces != frames.back()) {
        frames.push_back(pieces);
        for (const RowRange piece : pieces) total_size += piece.size();
      }
      of_row[row] = frames.size() - 1;
    }
  }

  std::vector<FramePieces> frames;
  Rows of_row;
  size_t total_size = 0;
};

// Feeds each frame all its rows, a bounded number at a time.
Result<Vector> FromRows(const AggregateKernel& kernel, std::span<const FramePieces> frames,
                        std::span<const Vector> arguments,
                        const std::function<Status()>& check_running) {
  constexpr size_t kRowsAtOnce = 65'536;
  std::vector<Vector> results;
  while (!frames.empty()) {
    RETURN_IF_ERROR(check_running());
    Rows rows, groups;
    RowIndex count = 0;
    for (; count < frames.size() && rows.size() < kRowsAtOnce; ++count) {
      for (const RowRange piece : frames[count]) {
        for (RowIndex row = piece.begin; row < piece.end; ++row) rows.push_back(row);
      }
      groups.resize(rows.size(), count);
    }
    const auto states = kernel.make();
    states->Resize(count);
    RETURN_IF_ERROR(
        states->Update(Map(arguments, [&](const Vector& v) { return Take(v, rows); }), groups));
    ASSIGN_OR_RETURN(results.emplace_back(), states->Finish(0, count));
    frames = frames.subspan(count);
  }
  return Concatenate(results);
}

// One accumulator holds everything: a state for each row, then for each frame, then the tree.
class StateMerger {
 public:
  StateMerger(const AggregateKernel& kernel, size_t rows, size_t frames)
      : states_(kernel.make()), rows_(rows), frames_(frames) {}

  Result<Vector> Run(std::span<const FramePieces> frames, std::span<const Vector> arguments) {
    states_->Resize(rows_ + frames_);
    RETURN_IF_ERROR(states_->Update(arguments, AllRows(rows_)));
    for (size_t i = 0; i < frames.size(); ++i) {
      FramePieces pieces = frames[i];
      if (i > 0 && frames[i - 1][1].size() + frames[i - 1][2].size() == 0) {
        const RowRange before = frames[i - 1][0];
        if (before.begin == pieces[0].begin && before.end <= pieces[0].end) {
          Merge(rows_ + i - 1, rows_ + i);
          pieces[0].begin = before.end;
        }
      }
      for (const RowRange piece : pieces) MergeRange(piece, rows_ + i);
    }
    Flush();
    RETURN_IF_ERROR(status_);
    return states_->Finish(rows_, frames_);
  }

 private:
  // Node i of the tree has children 2i and 2i + 1, and those from `rows_` on are the rows.
  RowIndex StateOf(size_t node) const {
    return node >= rows_ ? node - rows_ : rows_ + frames_ + node;
  }

  // From left to right, as the order may matter.
  void MergeRange(RowRange range, RowIndex target) {
    constexpr size_t kWorthTree = 16;
    if (range.size() < kWorthTree) {
      for (RowIndex row = range.begin; row < range.end; ++row) Merge(row, target);
      return;
    }
    if (!std::exchange(has_tree_, true)) {
      states_->Resize((2 * rows_) + frames_);
      for (size_t node = rows_ - 1; node > 0; --node) {
        Merge(StateOf(2 * node), StateOf(node));
        Merge(StateOf((2 * node) + 1), StateOf(node));
      }
    }
    std::array<size_t, 64> right_side;
    size_t count = 0;
    for (size_t left = range.begin + rows_, right = range.end + rows_; left < right;
         left /= 2, right /= 2) {
      if (left % 2 == 1) Merge(StateOf(left++), target);
      if (right % 2 == 1) right_side[count++] = --right;
    }
    while (count > 0) Merge(StateOf(right_side[--count]), target);
  }

  void Merge(RowIndex from, RowIndex to) {
    from_[pending_] = from;
    to_[pending_] = to;
    if (++pending_ == from_.size()) Flush();
  }

  void Flush() {
    status_ &=
        states_->Merge(*states_, Selection(from_).first(pending_), Selection(to_).first(pending_));
    pending_ = 0;
  }

  std::unique_ptr<Accumulator> states_;
  size_t rows_;
  size_t frames_;
  bool has_tree_ = false;
  std::array<RowIndex, 1024> from_{};
  std::array<RowIndex, 1024> to_{};
  size_t pending_ = 0;
  Status status_;
};

}  // namespace

Result<Vector> AggregateFrames(const AggregateKernel& kernel, const WindowInput& input,
                               std::span<const Vector> arguments, Selection rows,
                               const std::function<Status()>& check_running) {
  const DistinctFrames distinct(input, rows);
  constexpr size_t kWorthSliding = 8;
  if (kernel.over_frames && distinct.total_size > kWorthSliding * rows.size())
    return Take(kernel.over_frames(arguments[0], distinct.frames), distinct.of_row);
  const bool feeds_rows = kernel.keeps_rows || distinct.total_size <= 2 * rows.size();
  ASSIGN_OR_RETURN(const Vector results,
                   feeds_rows ? FromRows(kernel, distinct.frames, arguments, check_running)
                              : StateMerger(kernel, rows.size(), distinct.frames.size())
                                    .Run(distinct.frames, arguments));
  return Take(results, distinct.of_row);
}

}  // namespace bowstring
