// Each thread gathers rows until there are enough to give every partition a block of a useful size.
// It then hashes their keys, and appends each partition's rows to one shared temporary file. A
// partition is just a list of blocks in that file, so many partitions need no more descriptors.
//
// The partition depends only on the keys and the level. So both sides of a join agree on it, as do
// the groups of a table and the rows that were spilled after them.
#include "execution/spill/partitioner.h"

#include "common/collections.h"
#include "execution/collect.h"
#include "runtime/cancellation.h"
#include "vector/compact.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {

ByPartition<std::vector<RowIndex>> PartitionRows(const Batch& keys, size_t level) {
  constexpr size_t kHashedAtOnce = 8192;
  ByPartition<std::vector<RowIndex>> partitions;
  if (keys.columns.empty()) {
    partitions[0] = AllRows(keys.size);
    return partitions;
  }
  for (auto& partition : partitions) partition.reserve(keys.size / kPartitionCount * 9 / 8);
  std::vector<uint64_t> hashes(std::min(kHashedAtOnce, keys.size));
  for (size_t at = 0; at < keys.size; at += kHashedAtOnce) {
    CheckCancelled();
    const size_t count = std::min(kHashedAtOnce, keys.size - at);
    HashRows(Slice(keys, at, count).columns, hashes.data());
    for (size_t i = 0; i < count; ++i)
      partitions[HashWord(hashes[i] + level) % kPartitionCount].push_back(at + i);
  }
  return partitions;
}

Partitioner::Partitioner(SQLSchema schema, std::vector<size_t> keys, size_t level, MemoryPtr memory)
    : schema_(std::move(schema)),
      keys_(std::move(keys)),
      level_(level),
      memory_(std::move(memory)),
      store_(memory_) {}

Sink::BlockingWorker* Partitioner::AddWorker() {
  const std::scoped_lock lock(mutex_);
  return &workers_.emplace_back(this);
}

Result<ByPartition<Blocks>> Partitioner::Finish() {
  ByPartition<Blocks> partitions;
  for (LocalSink& worker : workers_) {
    RETURN_IF_ERROR(worker.Flush());
    for (size_t i = 0; i < kPartitionCount; ++i)
      Extend(&partitions[i], std::exchange(worker.partitions[i], {}));
  }
  return partitions;
}

Status Partitioner::LocalSink::Append(Batch batch, size_t /*position*/) {
  // More would not stay in the cache.
  constexpr size_t kMostBytes = 4 << 20;
  // Less would make blocks so small that the lists of them fill the memory. Like a batch in hand,
  // this much is not accounted for.
  const size_t least = owner.memory_->query().options().force_spilling ? 0 : 512 << 10;
  bytes += EstimateBytes(batches.emplace_back(Compact(batch)));
  RETURN_IF_ERROR(owner.memory_->Resize(&reserved, bytes - std::min(bytes, least)));
  return bytes < std::clamp(owner.memory_->work_bytes(), least, kMostBytes) ? Status::OK()
                                                                            : Flush();
}

Status Partitioner::LocalSink::Flush() {
  if (batches.empty()) return Status::OK();
  ASSIGN_OR_RETURN(const Batch rows, ConcatenateBatches(std::exchange(batches, {}), owner.schema_));
  const auto divided = PartitionRows(PickColumns(rows, owner.keys_), owner.level_);
  const size_t step = owner.store_.StepFor(rows, bytes, bytes / 8);
  for (size_t i = 0; i < kPartitionCount; ++i)
    RETURN_IF_ERROR(owner.store_.Spill(rows, divided[i], step, &partitions[i]));
  bytes = 0;
  return owner.memory_->Resize(&reserved, 0);
}

}  // namespace bowstring
