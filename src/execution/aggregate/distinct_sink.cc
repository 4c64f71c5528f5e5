#include "execution/aggregate/distinct_sink.h"

#include "common/collections.h"
#include "execution/collect.h"
#include "vector/take.h"

namespace bowstring {

DistinctSink::DistinctSink(const SQLSchema& schema, MemoryPtr memory)
    : table_(Map(schema.fields(), [](const SQLField& field) { return field.logical_type(); })),
      memory_(std::move(memory)) {}

Result<Blocks> DistinctSink::AddNew(Pipeline rows) {
  const TaskContext& query = memory_->query();
  const size_t known = table_.size();
  RETURN_IF_ERROR(Drain(std::move(rows), query, this));
  const Batch all = table_.keys();
  Blocks blocks;
  for (size_t at = known; at < all.size; at += query.batch_size())
    blocks.emplace_back(Slice(all, at, std::min(query.batch_size(), all.size - at)));
  return blocks;
}

Status DistinctSink::Append(Batch batch, size_t /*position*/) {
  table_.FindOrAdd(batch, SelectionBuffer().Reserve(batch.size));
  return memory_->Resize(&reserved_, table_.bytes());
}

}  // namespace bowstring
