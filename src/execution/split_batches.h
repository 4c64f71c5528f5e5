// Cutting batches by their rows, or by the bytes of their strings and lists. A value counts once
// for each row that has it, as it will once the rows are copied.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// It drops an empty batch.
BatchConsumer Slicing(BatchConsumer next, size_t most_rows);

// Each piece has at most that many bytes, or else one row.
Result<SinkResult> EmitSplit(const Batch& batch, size_t most_bytes, const BatchConsumer& emit);

// Does that to the batches of which a sample is heavy, and so costs the others next to nothing.
BatchConsumer SplittingLarge(BatchConsumer next, size_t most_bytes);

}  // namespace bowstring
