// Aggregates that need all of their rows, over window frames. Each frame differs little from the
// one before, so only the rows that enter and leave are looked at.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "functions/window/window_kernel.h"

namespace bowstring {

// A result for each frame. `values` is flat.
using FrameKernel =
    std::function<Vector(const Vector& values, std::span<const FramePieces> frames)>;

FrameKernel SlidingDistinctCount();
FrameKernel SlidingMode();
FrameKernel SlidingDiscreteQuantile(double fraction);
// Of doubles.
FrameKernel SlidingContinuousQuantile(double fraction);

// The position, among `count` sorted values, of the first that is at or past the quantile.
size_t DiscreteRank(double fraction, size_t count);

}  // namespace bowstring
