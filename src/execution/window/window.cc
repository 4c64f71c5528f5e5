// The window operator. All calls of one operator have the same PARTITION BY and ORDER BY.
//
// It sorts all rows by partition and order, and then computes the calls a slice of the sorted rows
// at a time, with each slice as a morsel. If the rows fit in memory and partitions are small, a
// slice is some whole partitions, and needs nothing from outside itself.
//
// Otherwise the sorted rows are stored in blocks, which may spill, and a slice may be any part of a
// partition. SortedRows then keeps bitmaps of where partitions and peer groups start, so that ranks
// and most frame bounds need no reading, and ExternalFrames keeps each aggregate's state for every
// block.
//
// For each slice, frames.cc finds the frames, and aggregate_frames.cc aggregates over them.
#include "execution/window/window.h"

#include <numeric>

#include "common/collections.h"
#include "execution/collect.h"
#include "execution/sort/sort.h"
#include "execution/window/evaluate_slice.h"
#include "runtime/batch_bytes.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using WindowSpecPtr = std::shared_ptr<const WindowSpec>;

constexpr size_t kBatchesPerSlice = 8;

// For partitions, peers, frames, states and results.
size_t ScratchPerRow(const WindowSpec& spec) { return 144 + (16 * spec.calls.size()); }

class BlockedWindow : public Sink, public Sink::BlockingWorker {
 public:
  BlockedWindow(WindowSpecPtr spec, MemoryPtr memory)
      : spec_(std::move(spec)),
        memory_(std::move(memory)),
        store_(memory_),
        rows_(*spec_),
        columns_(spec_->columns.size()) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for (const WindowCall& call : spec_->calls)
      external_.push_back(call.kernel() == nullptr ? std::make_unique<ExternalFrames>(call, rows_)
                                                   : nullptr);
  }

  Sink::Worker* AddWorker() override { return this; }
  bool is_serial() const override { return true; }

  // A merge may give a few rows at a time, and each block costs a state for each aggregate.
  Status Append(Batch batch, size_t /*position*/) override {
    const TaskContext& query = memory_->query();
    waiting_rows_ += batch.size;
    waiting_bytes_ += EstimateBytes(waiting_.emplace_back(Compact(batch)));
    const bool is_enough =
        2 * waiting_rows_ >= query.batch_size() || waiting_bytes_ >= BytesPerBatch(query);
    return is_enough ? AddBlock() : Status::OK();
  }

  // Gives the number of slices. Each ends with a partition, if any ends in it.
  Result<size_t> Cut() {
    if (!waiting_.empty()) RETURN_IF_ERROR(AddBlock());
    RETURN_IF_ERROR(ForEachAggregate(std::mem_fn(&ExternalFrames::Seal)));
    const size_t row_bytes =
        ScratchPerRow(*spec_) + (2 * BytesOf(rows_.blocks()) / std::max<size_t>(rows_.size(), 1));
    const size_t batch = memory_->query().batch_size();
    const size_t step = std::clamp(memory_->work_bytes() / row_bytes, std::min<size_t>(batch, 64),
                                   kBatchesPerSlice * batch);
    const RankedBits& starts = rows_.partition_starts();
    while (cuts_.back() + step < rows_.size()) {
      const RowIndex start = starts.Select(starts.Rank(cuts_.back() + step + 1) - 1);
      cuts_.push_back(start > cuts_.back() ? start : cuts_.back() + step);
    }
    if (rows_.size() > 0) cuts_.push_back(rows_.size());
    return cuts_.size() - 1;
  }

  Result<SinkResult> Produce(size_t number, const BatchConsumer& emit) const {
    const RowRange range{cuts_[number], cuts_[number + 1]};
    const MemoryPtr scratch = memory_->Fresh();
    RETURN_IF_ERROR(scratch->Grow(range.size() * ScratchPerRow(*spec_)));
    ASSIGN_OR_RETURN(Batch rows, rows_.Read(range, columns_, scratch.get()));
    ASSIGN_OR_RETURN(Batch output, EvaluateSlice(*spec_, rows_, {std::move(rows), range.begin},
                                                 external_, *memory_));
    return emit(std::move(output));
  }

 private:
  Status AddBlock() {
    const SQLSchema schema(Map(spec_->columns, std::mem_fn(&Computed::field)));
    ASSIGN_OR_RETURN(const Batch batch, ConcatenateBatches(std::exchange(waiting_, {}), schema));
    waiting_rows_ = waiting_bytes_ = 0;
    ASSIGN_OR_RETURN(Block block, store_.Keep(batch));
    rows_.Append(batch, std::move(block));
    return ForEachAggregate([&](ExternalFrames& external) { return external.AddBlock(batch); });
  }

  Status ForEachAggregate(const std::function<Status(ExternalFrames&)>& change) {
    size_t bytes = rows_.bytes();
    for (const auto& external : external_) {
      if (external == nullptr) continue;
      RETURN_IF_ERROR(change(*external));
      bytes += external->bytes();
    }
    return memory_->Resize(&reserved_, bytes);
  }

  WindowSpecPtr spec_;
  MemoryPtr memory_;
  size_t reserved_ = 0;
  std::vector<Batch> waiting_;
  size_t waiting_rows_ = 0;
  size_t waiting_bytes_ = 0;
  BlockStore store_;
  SortedRows rows_;
  std::vector<size_t> columns_;
  std::vector<std::unique_ptr<ExternalFrames>> external_;
  std::vector<RowIndex> cuts_{0};
};

Result<Pipeline> RunBlocked(const WindowSpecPtr& spec, SortedInput sorted) {
  const MemoryPtr memory = sorted.memory->Fresh();
  const auto window = std::make_shared<BlockedWindow>(spec, memory);
  RETURN_IF_ERROR(
      Drain(ReadSorted(std::move(sorted), Map(spec->columns, std::mem_fn(&Computed::field))),
            memory->query(), window.get()));
  ASSIGN_OR_RETURN(const size_t slices, window->Cut());
  return Pipeline(
      MakeSource(memory->query(), slices, std::bind_front(&BlockedWindow::Produce, window)),
      spec->output);
}

// Slices of about `step` rows, each moved on to the end of its partition.
std::vector<Selection> WholePartitions(const WindowSpec& spec, const SortedInput& sorted,
                                       size_t step) {
  Ordering by_partition;
  for (const size_t key : spec.partition_keys) by_partition.Add(key);
  std::vector<Selection> slices;
  for (Selection rest = sorted.order; !rest.empty(); rest = rest.subspan(slices.back().size())) {
    const Selection tail = rest.subspan(std::min(step, rest.size()) - 1);
    slices.emplace_back(rest.begin(), std::ranges::partition_point(tail, [&](RowIndex row) {
                          return by_partition.Compare(sorted.rows, row, sorted.rows, tail[0]) == 0;
                        }));
  }
  return slices;
}

Result<Pipeline> RunInMemory(const WindowSpecPtr& spec, SortedInput sorted) {
  OperatorMemory* const memory = sorted.memory.get();
  const TaskContext& query = memory->query();
  const size_t row_bytes =
      ScratchPerRow(*spec) + (memory->held() / std::max<size_t>(sorted.rows.size, 1));
  const size_t step = std::clamp<size_t>(memory->work_bytes() / row_bytes, 1,
                                         kBatchesPerSlice * query.batch_size());
  std::vector<Selection> slices = WholePartitions(*spec, sorted, step);
  size_t largest = 0;
  for (const Selection slice : slices) largest = std::max(largest, slice.size());
  // Threads can share a large partition that is in blocks. But an aggregate that keeps its rows,
  // or a call that sorts them, would then take them in again for each slice.
  const bool keeps_rows = std::ranges::any_of(spec->calls, [](const WindowCall& call) {
    return call.aggregate.keeps_rows || call.sorts_frames();
  });
  const size_t scratch = largest * row_bytes * std::min(slices.size(), query.threads());
  if ((largest > 8 * step && !keeps_rows) || !memory->Fresh()->HasRoomFor(scratch))
    return RunBlocked(spec, std::move(sorted));

  RETURN_IF_ERROR(memory->Grow(scratch));
  const size_t count = slices.size();
  const auto produce = [spec, slices = std::move(slices),
                        input = std::make_shared<SortedInput>(std::move(sorted))](
                           size_t number, const BatchConsumer& emit) -> Result<SinkResult> {
    const RowChunk slice{Take(input->rows, slices[number])};
    SortedRows rows(*spec);
    rows.Append(slice.rows, Block(slice.rows));
    ASSIGN_OR_RETURN(Batch output, EvaluateSlice(*spec, rows, slice, {}, *input->memory));
    return emit(std::move(output));
  };
  return Pipeline(MakeSource(query, count, produce), spec->output);
}

}  // namespace

PhysicalWindow::PhysicalWindow(const PlanPtr& node, PhysicalPtr input,
                               const std::vector<SQLField>& kept)
    : PhysicalOperator(node),
      input_(std::move(input)),
      spec_(std::make_shared<const WindowSpec>(*node->As<plan::Window>(), kept)) {}

Result<Pipeline> PhysicalWindow::OpenPipeline(ExecutionContext* context,
                                              const Filters& /*filters*/) const {
  ASSIGN_OR_RETURN(Pipeline input, input_->Open(context));
  Ordering ordering;
  for (const size_t key : spec_->partition_keys) ordering.Add(key);
  Extend(&ordering.columns, spec_->order_keys);
  Extend(&ordering.order, spec_->calls[0].window().order);
  input.Project(spec_->columns);
  ASSIGN_OR_RETURN(SortedInput sorted, SortInput(std::move(input), std::move(ordering),
                                                 MakeMemory(context->query, "window")));
  const auto run = sorted.merged ? RunBlocked : RunInMemory;
  return run(spec_, std::move(sorted));
}

}  // namespace bowstring
