// Aggregates that need all of their rows, over window frames. Each frame differs little from the
// one before, so only the rows that enter and leave are looked at.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "functions/window/window_kernel.h"

namespace bowstring {

class Quantiles;
struct GroupedRows;

// A result for each frame. `values` is flat.
using FrameKernel = std::function<Vector(const Vector& values, std::span<const SubFrames> frames)>;

FrameKernel SlidingDistinctCount();
FrameKernel SlidingMode(bool descending);
FrameKernel SlidingEntropy();
// `finish` gets frames as groups: their distinct values but NULL, in no order, and their counts.
FrameKernel SlidingDistinctValues(std::function<Result<Vector>(const GroupedRows&)> finish);
FrameKernel SlidingQuantiles(const Quantiles& quantiles);

// Calls visit(count, row_at) for each frame, which has `count` values. row_at(i) is the row of
// `values` that has the one with i others before it in sorted order.
using RowAtPosition = std::function<RowIndex(size_t position)>;
void VisitSortedFrames(const Vector& values, std::span<const SubFrames> frames,
                       const std::function<void(size_t count, const RowAtPosition& row_at)>& visit);

}  // namespace bowstring
