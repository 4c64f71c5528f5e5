// What the executor knows of window functions.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "functions/function.h"

namespace bowstring {

// Rows [begin, end).
struct RowRange {
  RowIndex begin = 0;
  RowIndex end = 0;

  RowIndex size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

// A row's frame, in order. EXCLUDE can cut it into three; otherwise the first piece is all.
using FramePieces = std::array<RowRange, 3>;

// Whole partitions, sorted. Everything has an entry for each row.
struct WindowInput {
  std::span<const Vector> arguments;
  std::span<const RowRange> partitions;
  // The rows that ORDER BY does not tell from this one.
  std::span<const RowRange> peers;
  std::function<FramePieces(size_t row)> frame;
  bool ignore_nulls = false;

  size_t size() const { return partitions.size(); }
};

class WindowKernel {
 public:
  std::function<Result<Vector>(const WindowInput&)> evaluate;
  // If not, WindowInput::frame is left empty.
  bool uses_frame = false;
};

}  // namespace bowstring
