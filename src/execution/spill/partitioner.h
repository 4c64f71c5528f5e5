// Spilling rows by the hash of their keys, so that each partition can be worked on alone.
#pragma once

#include <array>
#include <deque>

#include "execution/pipeline.h"
#include "execution/spill/blocks.h"

namespace bowstring {

inline constexpr size_t kPartitionCount = 32;

template <typename T>
using ByPartition = std::array<T, kPartitionCount>;

// The rows of each partition, ascending. A partition that is still too large is divided again at
// the next `level`, which hashes differently. Without keys, all rows are in the first.
ByPartition<std::vector<RowIndex>> PartitionRows(const Batch& keys, size_t level);

// A partition has the rows of each worker in the order that they came.
class Partitioner : public Sink {
 public:
  // `keys` are positions in `schema`.
  Partitioner(SQLSchema schema, std::vector<size_t> keys, size_t level, MemoryPtr memory);

  // Thread-safe.
  BlockingWorker* AddWorker() override;

  Result<ByPartition<Blocks>> Finish();

 private:
  // Gathers rows until each partition's share is worth a write.
  struct LocalSink : BlockingWorker {
    explicit LocalSink(Partitioner* partitioner) : owner(*partitioner) {}

    Status Append(Batch batch, size_t position) override;
    Status Flush();

    Partitioner& owner;
    std::vector<Batch> batches;
    size_t bytes = 0;
    size_t reserved = 0;
    ByPartition<Blocks> partitions;
  };

  SQLSchema schema_;
  std::vector<size_t> keys_;
  size_t level_;
  MemoryPtr memory_;
  BlockStore store_;
  std::mutex mutex_;
  std::deque<LocalSink> workers_;
};

}  // namespace bowstring
