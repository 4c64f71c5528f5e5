// Computing a window's calls for some of its rows.
#pragma once

#include <memory>
#include <span>

#include "execution/window/far_frames.h"

namespace bowstring {

// The kept columns of the slice, and then the calls. `far` has an entry for each call, null unless
// it is an aggregate. If the slice is of whole partitions, it may be empty.
Result<Batch> EvaluateSlice(const WindowSpec& spec, const SortedRows& all, const Stretch& slice,
                            std::span<const std::unique_ptr<FarFrames>> far,
                            const OperatorMemory& memory);

}  // namespace bowstring
