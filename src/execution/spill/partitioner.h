// Spilling rows by the hash of their keys, so that each part can be worked on alone.
#pragma once

#include <array>
#include <deque>

#include "execution/pipeline.h"
#include "execution/spill/blocks.h"

namespace bowstring {

inline constexpr size_t kPartCount = 32;

template <typename T>
using ByPart = std::array<T, kPartCount>;

// The rows of each part, ascending. A part that is still too large is divided again at the next
// `level`, which hashes differently. Without keys, all rows are in the first.
ByPart<std::vector<RowIndex>> DivideRows(const Batch& keys, size_t level);

// A part has the rows of each worker in the order that they came.
class Partitioner : public Sink {
 public:
  // `keys` are positions in `schema`.
  Partitioner(SQLSchema schema, std::vector<size_t> keys, size_t level, MemoryPtr memory);

  // Thread-safe.
  BlockingWorker* AddWorker() override;

  Result<ByPart<Blocks>> Finish();

 private:
  // Gathers rows until each part's share is worth a write.
  struct Gatherer : BlockingWorker {
    explicit Gatherer(Partitioner* partitioner) : owner(*partitioner) {}

    Status Append(Batch batch, size_t position) override;
    Status Flush();

    Partitioner& owner;
    std::vector<Batch> batches;
    size_t bytes = 0;
    size_t reserved = 0;
    ByPart<Blocks> parts;
  };

  SQLSchema schema_;
  std::vector<size_t> keys_;
  size_t level_;
  MemoryPtr memory_;
  BlockStore store_;
  std::mutex mutex_;
  std::deque<Gatherer> workers_;
};

}  // namespace bowstring
