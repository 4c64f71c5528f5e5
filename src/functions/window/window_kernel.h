// What the executor knows of window functions.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "functions/function.h"
#include "vector/ranked_bits.h"

namespace bowstring {

class SortedFrames;

// Rows [begin, end).
struct RowRange {
  RowIndex begin = 0;
  RowIndex end = 0;

  RowIndex size() const { return end - begin; }
  bool Contains(RowRange other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const RowRange&) const = default;
};

// A row's frame, in order. EXCLUDE can cut it into three; otherwise the first is all.
using SubFrames = std::array<RowRange, 3>;

// A slice of the sorted rows. A partition may reach beyond it, so all ranges are of rows' numbers
// among the whole, while `row` counts from the start of the slice.
struct WindowInput {
  RowIndex first = 0;
  // These have an entry for each row of the slice.
  std::span<const Vector> arguments;
  std::span<const RowRange> partitions;
  // The rows that ORDER BY does not tell from this one.
  std::span<const RowRange> peers;
  std::function<SubFrames(size_t row)> frame;

  // These are by number. Which rows are the first of their peers.
  const RankedBits* peer_starts = nullptr;
  // With IGNORE NULLS, which rows have a value of the first argument.
  const RankedBits* has_value = nullptr;
  // The first argument at any rows; NULL for kNoRow.
  std::function<Result<Vector>(Selection numbers)> fetch;
  // The same for the window's first ORDER BY key.
  std::function<Vector(Selection numbers)> fetch_key;
  // Null unless the call has an ORDER BY of its own. It then goes by its frame, in that order.
  const SortedFrames* sorted = nullptr;

  size_t size() const { return partitions.size(); }
  RowIndex NumberOf(RowIndex row) const { return first + row; }
};

class WindowKernel {
 public:
  std::function<Result<Vector>(const WindowInput&)> evaluate;
  // If not, WindowInput::frame is left empty, unless the call has an ORDER BY of its own.
  bool uses_frame = false;
  bool takes_order = true;
  // Whether it measures along the one ORDER BY key, between the rows that have values.
  bool interpolates = false;
};

}  // namespace bowstring
