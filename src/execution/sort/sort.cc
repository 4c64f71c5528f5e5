// An external merge sort, and the top-N.
//
// Each thread keeps the rows that it gets. If all fit in memory, they are sorted together at the
// end (sort_rows.cc). When memory is short, a thread sorts what it has and writes it to disk as a
// run, and the runs are merged (merge.cc).
//
// With a limit of N, a thread sorts its rows and keeps the first N whenever it has 2N. The first
// key of its Nth row is then a threshold, and no row that sorts after it can be in the result. The
// threshold is shared by all threads, and by the scans below as a runtime filter.
//
// The sort is stable, however many threads or runs there are. For that, an extra last column has
// the position of each row's morsel in the input, and serves as the last key.
#include "execution/sort/sort.h"

#include <deque>

#include <arrow/type.h>

#include "common/collections.h"
#include "execution/collect.h"
#include "execution/sort/merge.h"
#include "plan/plan_util.h"
#include "runtime/parallel.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class SortSink : public Sink {
 public:
  SortSink(const SQLSchema& input, Ordering ordering, MemoryPtr memory, size_t limit,
           TopNThreshold* threshold)
      : input_(input),
        schema_(input.Concat(SQLSchema({SQLField::Unnamed(LogicalType::BigInt())}))),
        ordering_(std::move(ordering)),
        total_ordering_(ordering_),
        memory_(std::move(memory)),
        query_(memory_->query()),
        store_(memory_),
        limit_(limit),
        threshold_(threshold) {
    total_ordering_.Add(input.num_fields());
  }

  Worker* AddWorker() override { return &workers_.emplace_back(this); }

  Result<SortedInput> Finish() {
    if (std::ranges::all_of(workers_, [](const LocalSink& worker) { return worker.runs.empty(); }))
      return SortInMemory();
    RETURN_IF_ERROR(
        ParallelFor(query_, workers_.size(), [&](size_t i) { return workers_[i].WriteRun(); }));
    std::vector<Blocks> runs;
    for (LocalSink& worker : workers_) std::ranges::move(worker.runs, std::back_inserter(runs));
    ASSIGN_OR_RETURN(Pipeline merged,
                     MergeRuns(std::move(runs), schema_, total_ordering_, limit_, *memory_));
    return SortedInput{.memory = memory_, .merged = std::move(merged)};
  }

 private:
  struct LocalSink : BlockingWorker {
    explicit LocalSink(SortSink* maker) : owner(*maker) {}

    Status Append(Batch batch, size_t position) override {
      if (owner.threshold_ != nullptr) {
        const size_t count = owner.threshold_->Select(batch.columns[owner.ordering_.columns[0]],
                                                      passing.Reserve(batch.size));
        if (count == 0) return Status::OK();
        if (count < batch.size) batch = Take(batch, passing.first(count));
      }
      batch.columns.push_back(Value::Int64(static_cast<int64_t>(position)).Repeat(batch.size));
      RETURN_IF_ERROR(Keep(batch));
      if (rows / 2 >= owner.limit_) RETURN_IF_ERROR(CutToLimit());
      // A thread that has few rows goes on, or its runs would be tiny.
      const OperatorMemory& memory = *owner.memory_;
      const size_t worth_a_run =
          std::min(memory.work_bytes(), memory.held() / (2 * owner.query_.threads()));
      return memory.HasRoomFor(0) || reserved < worth_a_run ? Status::OK() : WriteRun();
    }

    Status Keep(const Batch& batch) {
      rows += batch.size;
      bytes += EstimateBytes(batches.emplace_back(Compact(batch)));
      return owner.memory_->Resize(&reserved, bytes + (rows * kSortBytesPerRow));
    }

    Status CutToLimit() {
      ASSIGN_OR_RETURN(const SortedInput sorted, owner.SortOwn(std::exchange(batches, {})));
      rows = bytes = 0;
      RETURN_IF_ERROR(Keep(Take(sorted.rows, sorted.order)));
      owner.threshold_->Tighten(batches[0].columns[owner.ordering_.columns[0]], rows - 1);
      return Status::OK();
    }

    Status WriteRun() {
      if (batches.empty()) return Status::OK();
      ASSIGN_OR_RETURN(const SortedInput sorted, owner.SortOwn(std::exchange(batches, {})));
      const size_t step =
          owner.store_.StepFor(sorted.rows, bytes, owner.memory_->work_bytes() / kMostRunsMerged);
      RETURN_IF_ERROR(owner.store_.Spill(sorted.rows, sorted.order, step, &runs.emplace_back()));
      rows = bytes = 0;
      return owner.memory_->Resize(&reserved, 0);
    }

    SortSink& owner;
    std::vector<Batch> batches;
    size_t rows = 0;
    size_t bytes = 0;
    size_t reserved = 0;
    std::vector<Blocks> runs;
    SelectionBuffer passing;
  };

  // One thread's rows are in the order of their positions already.
  Result<SortedInput> SortOwn(std::vector<Batch> batches) const {
    return Sort(std::move(batches), schema_, ordering_);
  }

  Result<SortedInput> Sort(std::vector<Batch> batches, const SQLSchema& schema,
                           const Ordering& ordering) const {
    SortedInput sorted{.memory = memory_};
    ASSIGN_OR_RETURN(sorted.rows, ConcatenateBatches(std::move(batches), schema, &query_));
    ASSIGN_OR_RETURN(sorted.order, ordering.Sort(sorted.rows, query_));
    sorted.order.resize(std::min(sorted.order.size(), limit_));
    return sorted;
  }

  Result<SortedInput> SortInMemory() {
    std::vector<Batch> batches;
    for (LocalSink& worker : workers_)
      std::ranges::move(worker.batches, std::back_inserter(batches));
    if (threshold_ != nullptr) return Sort(std::move(batches), schema_, total_ordering_);
    // Each batch is of one position, so to order the batches settles all ties.
    std::ranges::stable_sort(
        batches, {}, [](const Batch& batch) { return batch.columns.back().At<int64_t>(0); });
    ASSIGN_OR_RETURN(SortedInput sorted, Sort(std::move(batches), input_, ordering_));
    memory_->Shrink(sorted.rows.size * (kSortBytesPerRow - sizeof(RowIndex)));
    return sorted;
  }

  SQLSchema input_;
  SQLSchema schema_;
  Ordering ordering_;
  Ordering total_ordering_;
  MemoryPtr memory_;
  const TaskContext& query_;
  BlockStore store_;
  size_t limit_;
  TopNThreshold* threshold_;
  std::deque<LocalSink> workers_;
};

}  // namespace

Result<SortedInput> SortInput(Pipeline input, Ordering ordering, MemoryPtr memory, size_t limit,
                              TopNThreshold* threshold) {
  const TaskContext& query = memory->query();
  SortSink maker(input.schema(), std::move(ordering), std::move(memory), limit, threshold);
  if (limit > 0) RETURN_IF_ERROR(Drain(std::move(input), query, &maker));
  return maker.Finish();
}

Pipeline ReadSorted(SortedInput sorted, const std::vector<SQLField>& output) {
  if (sorted.merged) {
    sorted.merged->Keep(output);
    return *std::move(sorted.merged);
  }
  sorted.rows.columns.resize(output.size());
  const TaskContext& query = sorted.memory->query();
  const size_t step = query.batch_size();
  const size_t morsels = (sorted.order.size() + step - 1) / step;
  return {MakeSource(query, morsels,
                     [step, sorted = std::move(sorted)](size_t morsel, const BatchConsumer& emit) {
                       const Selection rest = Selection(sorted.order).subspan(morsel * step);
                       return emit(Take(sorted.rows, rest.first(std::min(step, rest.size()))));
                     }),
          SQLSchema(output)};
}

PhysicalSort::PhysicalSort(const PlanPtr& node, PhysicalPtr input, std::vector<SQLField> output)
    : PhysicalOperator(node),
      input_(std::move(input)),
      output_(std::move(output)),
      columns_(Map(output_, PassThrough)) {
  for (const OrderKey& key : node->As<plan::Sort>()->keys)
    ordering_.Add(FindOrAppend(&columns_, key.expr), key.order);
}

Result<Pipeline> PhysicalSort::OpenPipeline(ExecutionContext* context,
                                            const Filters& filters) const {
  const plan::Sort& sort = *node()->As<plan::Sort>();
  Filters below = filters;
  std::shared_ptr<TopNThreshold> threshold;
  if (sort.limit) {
    // Filters from above would let other rows into the top N. Its own threshold goes down instead.
    threshold = std::make_shared<TopNThreshold>(sort.keys[0]);
    below.clear();
    if (const auto* key = sort.keys[0].expr->As<expr::Column>())
      below.push_back({key->id, threshold});
  }
  ASSIGN_OR_RETURN(Pipeline input, input_->Open(context, std::move(below)));
  input.Project(columns_);
  ASSIGN_OR_RETURN(SortedInput sorted,
                   SortInput(std::move(input), ordering_, MakeMemory(context->query, "sort"),
                             sort.limit ? *sort.limit : SIZE_MAX, threshold.get()));
  return ReadSorted(std::move(sorted), output_);
}

}  // namespace bowstring
