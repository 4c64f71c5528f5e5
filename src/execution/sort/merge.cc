// A parallel k-way merge of sorted runs, a morsel at a time.
//
// Two blocks of each run are in memory. Of the runs that have more on disk, the one whose last row
// in memory sorts first gives a bound: no row that is still on disk sorts before it. So all rows up
// to that bound are known, and a binary search in each run cuts them off as the next morsel. Only
// this step holds the lock. The thread that has claimed the morsel then sorts it as a whole, which
// is quicker than a heap of single rows, and lets threads overlap.
//
// The bounding run gives up all that it has in memory, so every morsel makes progress. If there are
// too many runs to hold blocks of each, some are first merged into longer runs.
#include "execution/sort/merge.h"

#include <deque>
#include <ranges>

#include "common/collections.h"
#include "execution/collect.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

constexpr size_t kBlocksInHand = 2;

size_t LargestBlock(const Blocks& run) {
  return std::ranges::max(Map(run, std::mem_fn(&Block::bytes)));
}

class Merger : public Source {
 public:
  Merger(std::span<Blocks> runs, SQLSchema schema, Ordering ordering, size_t limit,
         MemoryPtr memory)
      : schema_(std::move(schema)),
        ordering_(std::move(ordering)),
        wanted_(limit),
        memory_(std::move(memory)) {
    for (Blocks& run : runs) {
      bytes_in_hand_ += kBlocksInHand * LargestBlock(run);
      runs_.push_back({std::move(run)});
    }
  }

  // A thread has a morsel's pieces, and a copy of them to sort.
  Result<std::unique_ptr<Worker>> MakeWorker() override {
    RETURN_IF_ERROR(memory_->Grow(2 * bytes_in_hand_));
    return std::make_unique<LocalSource>(this);
  }

 private:
  struct Run {
    Blocks blocks;
    size_t next = 0;
    std::deque<Batch> in_hand;

    bool has_more() const { return next < blocks.size(); }
  };

  struct Morsel {
    size_t number = 0;
    std::vector<Batch> pieces;
    size_t wanted = 0;
  };

  class LocalSource : public Worker {
   public:
    explicit LocalSource(Merger* merger) : merger_(*merger) {}

    Result<std::optional<size_t>> NextMorsel() override {
      ASSIGN_OR_RETURN(morsel_, merger_.Claim());
      return morsel_.wanted > 0 ? std::optional(morsel_.number) : std::nullopt;
    }

    Result<SinkResult> Produce(const BatchConsumer& emit) override {
      const TaskContext& query = merger_.memory_->query();
      ASSIGN_OR_RETURN(const Batch rows,
                       ConcatenateBatches(std::move(morsel_.pieces), merger_.schema_));
      ASSIGN_OR_RETURN(const std::vector<RowIndex> order, merger_.ordering_.Sort(rows, query));
      for (size_t at = 0; at < morsel_.wanted; at += query.batch_size()) {
        const size_t count = std::min(query.batch_size(), morsel_.wanted - at);
        RETURN_IF_FINISHED(emit(Take(rows, Selection(order).subspan(at, count))));
      }
      return SinkResult::kNeedsMore;
    }

   private:
    Merger& merger_;
    Morsel morsel_;
  };

  Result<Morsel> Claim() {
    const std::scoped_lock lock(mutex_);
    // After a failure the runs are in no state to go on, and the thread that met it reports it.
    const size_t wanted = std::exchange(wanted_, 0);
    if (wanted == 0) return Morsel();
    const Run* bounding = nullptr;
    for (Run& run : runs_) {
      RETURN_IF_ERROR(Refill(&run));
      if (run.has_more() && (bounding == nullptr || EndsBefore(run, *bounding))) bounding = &run;
    }
    const Batch bound = bounding != nullptr ? bounding->in_hand.back() : Batch();
    Morsel morsel{morsels_++};
    for (Run& run : runs_) {
      const auto is_known = [&](const Batch& rows, size_t row) {
        if (bounding == nullptr) return true;
        const int sign = ordering_.Compare(rows, row, bound, bound.size - 1);
        // A tie with the bound is known only up to its own run, as later runs' ties come after its
        // rest.
        return sign < 0 || (sign == 0 && &run <= bounding);
      };
      while (!run.in_hand.empty()) {
        Batch& rows = run.in_hand.front();
        const auto all = std::views::iota(size_t{0}, rows.size);
        const size_t count =
            std::ranges::partition_point(all, std::bind_front(is_known, std::cref(rows))) -
            all.begin();
        if (count > 0) morsel.pieces.push_back(Slice(rows, 0, count));
        morsel.wanted = std::min(wanted, morsel.wanted + count);
        if (count < rows.size) {
          rows = Slice(rows, count, rows.size - count);
          break;
        }
        run.in_hand.pop_front();
      }
    }
    wanted_ = wanted - morsel.wanted;
    return morsel;
  }

  Status Refill(Run* run) const {
    while (run->has_more() && run->in_hand.size() < kBlocksInHand) {
      RETURN_IF_ERROR(memory_->query().CheckRunning());
      ASSIGN_OR_RETURN(Batch rows, run->blocks[run->next++].Read());
      run->in_hand.push_back(std::move(rows));
    }
    return Status::OK();
  }

  bool EndsBefore(const Run& a, const Run& b) const {
    const Batch& first = a.in_hand.back();
    const Batch& second = b.in_hand.back();
    return ordering_.Compare(first, first.size - 1, second, second.size - 1) < 0;
  }

  SQLSchema schema_;
  Ordering ordering_;
  size_t wanted_;
  MemoryPtr memory_;
  size_t bytes_in_hand_ = 0;
  std::mutex mutex_;
  std::vector<Run> runs_;
  size_t morsels_ = 0;
};

// In blocks of about `block_bytes`.
Result<Blocks> SpillRun(Pipeline sorted, size_t block_bytes, BlockStore* store,
                        const TaskContext& query) {
  OrderedCollector<Blocks> collector([&](const Batch& rows) -> Result<Blocks> {
    Blocks blocks;
    const size_t step = store->StepFor(rows, EstimateBytes(Compact(rows)), block_bytes);
    RETURN_IF_ERROR(store->Spill(rows, AllRows(rows.size), step, &blocks));
    return blocks;
  });
  RETURN_IF_ERROR(Drain(std::move(sorted), query, &collector));
  Blocks run;
  for (const Blocks& blocks : collector.Finish()) Extend(&run, blocks);
  return run;
}

}  // namespace

Result<Pipeline> MergeRuns(std::vector<Blocks> runs, const SQLSchema& schema,
                           const Ordering& ordering, size_t limit, const OperatorMemory& memory) {
  const auto merge = [&](std::span<Blocks> some) {
    return Pipeline(std::make_shared<Merger>(some, schema, ordering, limit, memory.Fresh()),
                    schema);
  };
  const size_t largest = std::ranges::max(Map(runs, LargestBlock));
  const size_t width = std::clamp<size_t>(memory.work_bytes() / largest, 2, kMostRunsMerged);
  // Each pass merges no more runs than it has to.
  while (runs.size() > width) {
    BlockStore store(memory.Fresh());
    std::vector<Blocks> fewer;
    for (std::span<Blocks> rest = runs; !rest.empty();) {
      const size_t total = std::max(fewer.size() + rest.size(), width);
      const size_t count = std::min({total - width + 1, width, rest.size()});
      const std::span<Blocks> some = std::exchange(rest, rest.subspan(count)).first(count);
      if (count > 1) {
        ASSIGN_OR_RETURN(some[0], SpillRun(merge(some), largest, &store, memory.query()));
      }
      fewer.push_back(std::move(some[0]));
    }
    runs = std::move(fewer);
  }
  return merge(runs);
}

}  // namespace bowstring
