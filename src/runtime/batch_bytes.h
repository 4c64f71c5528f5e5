// A batch of heavy rows, such as documents, has fewer than batch_size of them.
#pragma once

#include <algorithm>

#include "runtime/task_context.h"

namespace bowstring {

// Little enough that each thread can have a few copies of a batch that nobody accounts for.
inline size_t BytesPerBatch(const TaskContext& query) {
  constexpr size_t kLeast = 256 << 10;
  constexpr size_t kMost = 8 << 20;
  return std::clamp(static_cast<size_t>(query.budget()->limit()) / (32 * query.threads()), kLeast,
                    kMost);
}

// Both are for rows of which `rows` take `bytes`.
inline size_t RowsInBatchBytes(const TaskContext& query, size_t rows, size_t bytes) {
  const size_t each = (bytes / std::max<size_t>(rows, 1)) + 1;
  return std::max<size_t>(BytesPerBatch(query) / each, 1);
}
inline size_t RowsPerBatch(const TaskContext& query, size_t rows, size_t bytes) {
  return std::min(RowsInBatchBytes(query, rows, bytes), query.batch_size());
}

}  // namespace bowstring
