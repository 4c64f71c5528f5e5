// Batches on their way out of the engine.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// Cuts the pipeline's batches so that each is small once it is laid out as Arrow, where a repeated
// string takes its bytes again for each row, and a column holds at most 2 GiB.
void SplitForArrow(Pipeline* pipeline);

// What a batch of a result counts for, until it is handed over.
size_t ResultBytes(const arrow::RecordBatch& batch);

}  // namespace bowstring
