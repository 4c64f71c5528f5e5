// Which rows each row's window frame has.
#pragma once

#include <optional>
#include <vector>

#include "functions/window/window_kernel.h"
#include "logical/bound_expr.h"

namespace bowstring {

// For a RANGE frame with offsets: the order key, and its value at each bound that has one.
struct RangeBounds {
  Vector key;
  Vector start;
  Vector end;
};

// `input` has the partitions and peers, and outlives the result.
std::function<FramePieces(size_t)> FramesOf(const expr::Window& window, const WindowInput& input,
                                            const RangeBounds& range);

// The aggregate over each row's frame. `rows` are those that pass its FILTER, ascending, and
// `arguments` has a row for each of them.
Result<Vector> AggregateFrames(const AggregateKernel& kernel, const WindowInput& input,
                               std::span<const Vector> arguments, Selection rows,
                               const std::function<Status()>& check_running);

}  // namespace bowstring
