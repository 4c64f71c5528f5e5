// Aggregates over frames whose rows are in memory.
#pragma once

#include "execution/window/frames.h"

namespace bowstring {

// A result for each row of the slice. `rows` has all rows of the frames, in the call's columns.
Result<Vector> AggregateFrames(const WindowCall& call, const WindowInput& input,
                               const RowChunk& rows);

// A result for each frame, where those are ranges of the `leaves` groups that `states` has.
Result<Vector> MergeFrames(Accumulator* states, size_t leaves, std::span<const SubFrames> frames);

}  // namespace bowstring
