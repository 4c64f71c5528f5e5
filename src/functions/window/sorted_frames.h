// Frames in the order of a call's own ORDER BY, as in rank(ORDER BY score) OVER (ORDER BY day).
#pragma once

#include <span>
#include <vector>

#include "functions/window/window_kernel.h"

namespace bowstring {

// Where a row is among `count` rows, from 0.
struct RowPlace {
  RowIndex position = 0;
  RowRange peers;
  RowIndex count = 0;
};

// Answers for any frame in O(log n). Rows are known by their numbers, as in WindowInput, and those
// that tie are in the window's order.
class SortedFrames {
 public:
  static constexpr size_t kBytesPerRow = 32;

  // `keys` are those of the rows from `first` on, and `order` sorts them. Unless `counted` is null,
  // frames have only the rows that it flags.
  SortedFrames(std::span<const Vector> keys, std::vector<RowIndex> order, RowIndex first,
               const RankedBits* counted);

  // For a row that is not in the frame, where it would be.
  RowPlace PlaceOf(RowIndex number, const SubFrames& frame) const;

  // These give kNoRow if the frame has no such row. `n` counts from 1, or from -1 at the end.
  RowIndex Nth(const SubFrames& frame, int64_t n) const;
  // The row that is `by` places after this one, or before it. `by` is not 0.
  RowIndex Neighbour(RowIndex number, const SubFrames& frame, Int128 by) const;

 private:
  struct Level {
    RankedBits ones;
    RowIndex zeros = 0;

    // Where those of the range that have this bit are in the next level.
    RowRange Follow(RowRange range, bool bit) const;
  };

  // The frame as ranges of the first level.
  SubFrames Locate(SubFrames frame) const;
  RowIndex CountBelow(const SubFrames& ranges, RowIndex rank) const;
  RowIndex RowAt(SubFrames ranges, Int128 position) const;

  RowIndex first_;
  const RankedBits* counted_;
  std::vector<RowIndex> row_of_rank_;
  std::vector<RowIndex> rank_of_row_;
  // By rank.
  RankedBits peer_starts_;
  // From the highest bit to the lowest.
  std::vector<Level> levels_;
};

}  // namespace bowstring
