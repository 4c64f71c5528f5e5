#include "execution/collect.h"

#include "runtime/parallel.h"
#include "vector/take.h"

namespace bowstring {

Status Drain(Pipeline input, const TaskContext& query, Sink* sink) {
  const Pipeline owned = std::move(input);
  return owned.Run(query, sink);
}

Result<Blocks> StoreRows(Pipeline input, const MemoryPtr& memory) {
  BlockStore store(memory);
  OrderedCollector<Block> collector([&](const Batch& batch) { return store.Keep(batch); });
  RETURN_IF_ERROR(Drain(std::move(input), memory->query(), &collector));
  return collector.Finish();
}

Status SpillIfMostlyOnDisk(Blocks* blocks, const MemoryPtr& memory) {
  if (2 * memory->held() >= BytesOf(*blocks)) return Status::OK();
  BlockStore store(memory);
  for (Block& block : *blocks) {
    if (!block.is_in_memory()) continue;
    ASSIGN_OR_RETURN(const Batch rows, block.Read());
    ASSIGN_OR_RETURN(block, store.Spill(rows));
  }
  return Status::OK();
}

Pipeline ReadStored(Blocks blocks, SQLSchema schema, const TaskContext& query) {
  constexpr size_t kBlocksPerMorsel = 4;
  const size_t morsels = (blocks.size() + kBlocksPerMorsel - 1) / kBlocksPerMorsel;
  return {MakeSource(query, morsels,
                     [blocks = std::move(blocks)](size_t morsel,
                                                  const BatchConsumer& emit) -> Result<SinkResult> {
                       const size_t end = std::min((morsel + 1) * kBlocksPerMorsel, blocks.size());
                       for (size_t i = morsel * kBlocksPerMorsel; i < end; ++i) {
                         ASSIGN_OR_RETURN(Batch rows, blocks[i].Read());
                         RETURN_IF_FINISHED(emit(std::move(rows)));
                       }
                       return SinkResult::kNeedsMore;
                     }),
          std::move(schema)};
}

Result<Batch> ConcatenateBatches(std::vector<Batch> batches, const SQLSchema& schema,
                                 const TaskContext* query) {
  constexpr size_t kWorthThreads = 32'768;
  Batch all{std::vector<Vector>(schema.num_fields())};
  for (const Batch& batch : batches) all.size += batch.size;
  const auto concatenate = [&](size_t column) {
    std::vector<Vector> parts;
    for (Batch& batch : batches) parts.push_back(std::move(batch.columns[column]));
    if (parts.empty()) parts.push_back(Vector::Nulls(schema.field(column).logical_type(), 0));
    all.columns[column] = Concatenate(parts);
    return Status::OK();
  };
  const bool is_shared = query != nullptr && all.size >= kWorthThreads;
  if (is_shared) RETURN_IF_ERROR(ParallelFor(*query, all.columns.size(), concatenate));
  for (size_t i = 0; !is_shared && i < all.columns.size(); ++i) RETURN_IF_ERROR(concatenate(i));
  return all;
}

Result<Batch> LoadRows(Blocks blocks, const SQLSchema& schema, OperatorMemory* memory) {
  std::vector<Batch> batches(blocks.size());
  const auto load = [&](size_t i) {
    const size_t bytes = blocks[i].bytes();
    // A block in memory gives up its reservation before we make ours.
    ASSIGN_OR_RETURN(batches[i], Block(std::move(blocks[i])).Read());
    return memory->Grow(bytes);
  };
  const TaskContext& query = memory->query();
  if (std::ranges::all_of(blocks, &Block::is_in_memory)) {
    for (size_t i = 0; i < blocks.size(); ++i) RETURN_IF_ERROR(load(i));
  } else {
    RETURN_IF_ERROR(ParallelFor(query, blocks.size(),
                                [&](size_t i) { return query.CheckRunning() & load(i); }));
  }
  return ConcatenateBatches(std::move(batches), schema, &query);
}

}  // namespace bowstring
