#include "execution/spill/partitioner.h"

#include "common/collections.h"
#include "execution/collect.h"
#include "runtime/cancellation.h"
#include "vector/compact.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {

ByPart<std::vector<RowIndex>> DivideRows(const Batch& keys, size_t level) {
  constexpr size_t kHashedAtOnce = 8192;
  ByPart<std::vector<RowIndex>> parts;
  if (keys.columns.empty()) {
    parts[0] = AllRows(keys.size);
    return parts;
  }
  for (auto& part : parts) part.reserve(keys.size / kPartCount * 9 / 8);
  std::vector<uint64_t> hashes(std::min(kHashedAtOnce, keys.size));
  for (size_t at = 0; at < keys.size; at += kHashedAtOnce) {
    CheckCancelled();
    const size_t count = std::min(kHashedAtOnce, keys.size - at);
    HashRows(Slice(keys, at, count).columns, hashes.data());
    for (size_t i = 0; i < count; ++i)
      parts[HashWord(hashes[i] + level) % kPartCount].push_back(at + i);
  }
  return parts;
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

Result<ByPart<Blocks>> Partitioner::Finish() {
  ByPart<Blocks> parts;
  for (Gatherer& worker : workers_) {
    RETURN_IF_ERROR(worker.Flush());
    for (size_t i = 0; i < kPartCount; ++i) Extend(&parts[i], std::exchange(worker.parts[i], {}));
  }
  return parts;
}

Status Partitioner::Gatherer::Append(Batch batch, size_t /*position*/) {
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

Status Partitioner::Gatherer::Flush() {
  if (batches.empty()) return Status::OK();
  ASSIGN_OR_RETURN(const Batch rows, ConcatenateBatches(std::exchange(batches, {}), owner.schema_));
  const auto divided = DivideRows(PickColumns(rows, owner.keys_), owner.level_);
  const size_t step = owner.store_.StepFor(rows, bytes, bytes / 8);
  for (size_t i = 0; i < kPartCount; ++i)
    RETURN_IF_ERROR(owner.store_.Spill(rows, divided[i], step, &parts[i]));
  bytes = 0;
  return owner.memory_->Resize(&reserved, 0);
}

}  // namespace bowstring
