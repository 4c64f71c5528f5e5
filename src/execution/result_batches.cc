#include "execution/result_batches.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "execution/split_batches.h"
#include "vector/compact.h"

namespace bowstring {

void SplitForArrow(Pipeline* pipeline) {
  static constexpr size_t kMostBytes = 8 << 20;
  pipeline->Add(
      [](const BatchConsumer& next) -> BatchConsumer {
        return [next](const Batch& batch) { return EmitSplit(batch, kMostBytes, next); };
      },
      pipeline->schema());
}

size_t ResultBytes(const arrow::RecordBatch& batch) {
  return arrow::util::TotalBufferSize(batch) + (kBytesPerVector * (batch.num_columns() + 1));
}

}  // namespace bowstring
