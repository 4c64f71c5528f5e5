// Aggregates that need all of their rows, over window frames. Each frame differs little from the
// one before, so only the rows that enter and leave are looked at.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "functions/window/window_kernel.h"

namespace bowstring {

class Quantile;

// A result for each frame. `values` is flat.
using FrameKernel = std::function<Vector(const Vector& values, std::span<const SubFrames> frames)>;

FrameKernel SlidingDistinctCount();
FrameKernel SlidingMode(bool descending);
FrameKernel SlidingDiscreteQuantile(const Quantile& quantile);
// Of doubles, or of 64-bit or 128-bit integers that count in 1 / `unit`.
FrameKernel SlidingContinuousQuantile(const Quantile& quantile, Int128 unit);

}  // namespace bowstring
