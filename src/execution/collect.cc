#include "execution/collect.h"

#include <map>
#include <mutex>

#include "execution/parallel.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class LimitSink : public Sink, public Sink::Worker {
 public:
  LimitSink(size_t wanted, MemoryReservation* memory) : wanted_(wanted), memory_(memory) {}

  Sink::Worker* AddWorker() override { return this; }

  Status Consume(Batch batch, size_t position) override {
    RETURN_IF_ERROR(memory_->Grow(EstimateBytes(batch)));
    const std::scoped_lock lock(mutex_);
    Morsel& morsel = morsels_[position];
    morsel.rows += batch.size;
    total_ += batch.size;
    morsel.batches.push_back(std::move(batch));
    size_t later = 0;
    for (auto next = morsels_.upper_bound(position); next != morsels_.end(); ++next)
      later += next->second.rows;
    return total_ - later >= wanted_ ? Enough() : Status::OK();
  }

  std::vector<Batch> RowsFrom(size_t offset) const {
    std::vector<Batch> kept;
    size_t seen = 0;
    for (const auto& [position, morsel] : morsels_) {
      for (const Batch& batch : morsel.batches) {
        const size_t begin = std::max(offset, seen);
        const size_t end = std::min(wanted_, seen + batch.size);
        if (begin < end) kept.push_back(Slice(batch, begin - seen, end - begin));
        seen += batch.size;
      }
    }
    return kept;
  }

 private:
  struct Morsel {
    size_t rows = 0;
    std::vector<Batch> batches;
  };

  size_t wanted_;
  MemoryReservation* memory_;
  std::mutex mutex_;
  std::map<size_t, Morsel> morsels_;
  size_t total_ = 0;
};

}  // namespace

Result<std::vector<Batch>> CollectBatches(const Pipeline& input, const QueryContext& query,
                                          MemoryReservation* memory) {
  OrderedCollector<Batch> collector([memory](Batch batch) -> Result<Batch> {
    RETURN_IF_ERROR(memory->Grow(EstimateBytes(batch)));
    return batch;
  });
  RETURN_IF_ERROR(input.Run(query, &collector));
  return collector.Finish();
}

Result<Batch> ConcatenateBatches(std::vector<Batch> batches, const SQLSchema& schema,
                                 const QueryContext& query) {
  constexpr size_t kWorthThreads = 32'768;
  Batch all{std::vector<Vector>(schema.num_fields())};
  for (const Batch& batch : batches) all.size += batch.size;
  const auto concatenate = [&](size_t column) {
    std::vector<Vector> parts;
    for (Batch& batch : batches) parts.push_back(std::move(batch.columns[column]));
    if (parts.empty()) parts.push_back(Vector::Nulls(*schema.field(column).type(), 0));
    all.columns[column] = Concatenate(parts);
    return Status::OK();
  };
  if (all.size >= kWorthThreads)
    RETURN_IF_ERROR(ParallelFor(query, all.columns.size(), concatenate));
  for (size_t i = 0; all.size < kWorthThreads && i < all.columns.size(); ++i)
    RETURN_IF_ERROR(concatenate(i));
  return all;
}

Result<Batch> CollectRows(const Pipeline& input, const QueryContext& query,
                          MemoryReservation* memory) {
  ASSIGN_OR_RETURN(std::vector<Batch> batches, CollectBatches(input, query, memory));
  return ConcatenateBatches(std::move(batches), input.schema(), query);
}

Pipeline ReadStored(const std::shared_ptr<const StoredRows>& rows, SQLSchema schema,
                    const QueryContext& query) {
  constexpr size_t kBatchesPerMorsel = 4;
  const size_t morsels = (rows->batches.size() + kBatchesPerMorsel - 1) / kBatchesPerMorsel;
  return {MakeSource(query, morsels,
                     [rows](size_t morsel, const Emit& emit) {
                       const size_t end =
                           std::min((morsel + 1) * kBatchesPerMorsel, rows->batches.size());
                       for (size_t i = morsel * kBatchesPerMorsel; i < end; ++i)
                         RETURN_IF_ERROR(emit(rows->batches[i]));
                       return Status::OK();
                     }),
          std::move(schema)};
}

Result<Pipeline> RunLimit(const Pipeline& input, const plan::Limit& limit,
                          const QueryContext& query) {
  const auto rows = std::make_shared<StoredRows>(query, "limit");
  LimitSink sink(limit.count ? *limit.count + limit.offset : SIZE_MAX, &rows->memory);
  RETURN_IF_ERROR(input.Run(query, &sink));
  rows->batches = sink.RowsFrom(limit.offset);
  return ReadStored(rows, input.schema(), query);
}

}  // namespace bowstring
