// Running a pipeline, by morsel-driven parallelism (Leis, Boncz, Kemper and Neumann, 2014).
//
// Each thread claims the source's next morsel, and pushes its batches through a chain of operators
// of its own into its worker of the sink. A morsel's number is its position in the order of the
// rows, which lets a sink restore that order. When the sink is finished at some position, later
// morsels stop, but earlier ones run to their ends, as their rows come first.
#include "execution/pipeline.h"

#include <deque>
#include <mutex>
#include <ranges>

#include "common/collections.h"
#include "eval/evaluator.h"
#include "execution/split_batches.h"
#include "plan/plan_util.h"
#include "runtime/batch_bytes.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "runtime/recursion.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class FunctionSource : public Source {
 public:
  using Function = std::function<Result<SinkResult>(size_t, const BatchConsumer&)>;

  FunctionSource(size_t batch_size, size_t morsels, Function produce)
      : batch_size_(batch_size), morsels_(morsels), produce_(std::move(produce)) {}

  Result<std::unique_ptr<Worker>> MakeWorker() override {
    return std::make_unique<LocalSource>(this);
  }
  size_t most_morsels() const override { return morsels_; }

 private:
  class LocalSource : public Worker {
   public:
    explicit LocalSource(FunctionSource* source) : source_(source) {}

    Result<std::optional<size_t>> NextMorsel() override {
      morsel_ = source_->next_++;
      return morsel_ < source_->morsels_ ? std::optional(morsel_) : std::nullopt;
    }

    Result<SinkResult> Produce(const BatchConsumer& emit) override {
      return source_->produce_(morsel_, Slicing(std::cref(emit), source_->batch_size_));
    }

   private:
    FunctionSource* source_;
    size_t morsel_ = 0;
  };

  size_t batch_size_;
  size_t morsels_;
  Function produce_;
  std::atomic<size_t> next_ = 0;
};

// Each operator calls and owns the next, so a long pipeline is cut into segments: the stack is
// checked between them, and they are destroyed one by one.
constexpr size_t kOperatorsPerSegment = 8;

BatchConsumer Calling(const BatchConsumer& part) {
  return [&part](Batch batch) {
    CheckStackDepth();
    return part(std::move(batch));
  };
}

BatchConsumer Timed(BatchConsumer emit, NodeProfile* profile) {
  if (profile == nullptr) return emit;
  return [emit = std::move(emit), profile](Batch batch) {
    const ScopedTimer timer(profile);
    return emit(std::move(batch));
  };
}

}  // namespace

std::shared_ptr<Source> MakeSource(
    const TaskContext& query, size_t morsels,
    std::function<Result<SinkResult>(size_t, const BatchConsumer&)> produce) {
  return std::make_shared<FunctionSource>(query.batch_size(), morsels, std::move(produce));
}

class Pipeline::Runner {
 public:
  Runner(const TaskContext& query, Sink* sink)
      : query_(query), sink_(sink), workers_(sink->is_serial() ? 1 : query.threads()) {}

  Status Run(const std::vector<Branch>& branches) {
    CheckStackDepth();
    for (const Branch& branch : branches) {
      if (last_wanted_ != SIZE_MAX) break;
      RETURN_IF_ERROR(branch.generator ? RunGenerated(branch) : RunSource(branch));
    }
    return Status::OK();
  }

 private:
  Status RunGenerated(const Branch& branch) {
    while (last_wanted_ == SIZE_MAX) {
      RETURN_IF_ERROR(query_.CheckRunning());
      ASSIGN_OR_RETURN(std::optional<Pipeline> next, [&] {
        const ScopedTimer timer(branch.source.profile);
        return (*branch.generator)();
      }());
      if (!next) break;
      for (Branch& inner : next->branches_) Extend(&inner.operators, branch.operators);
      RETURN_IF_ERROR(Run(next->branches_));
    }
    return Status::OK();
  }

  Status RunSource(const Branch& branch) {
    const size_t first = positions_;
    return ParallelFor(query_, std::min(workers_.size(), branch.source.role->most_morsels()),
                       [&](size_t thread) {
                         Status status = Guarded([&] { return Work(branch, first, thread); });
                         if (status.ok()) return status;
                         failed_ = true;
                         sink_->Abandon();
                         return status;
                       });
  }

  Status Work(const Branch& branch, size_t first_position, size_t thread) {
    NodeProfile* const sink_profile = ScopedTimer::Current();
    const ScopedTimer timer(branch.source.profile);
    ASSIGN_OR_RETURN(const auto source, branch.source.role->MakeWorker());
    size_t position = 0;
    std::deque<BatchConsumer> later_segments;
    BatchConsumer emit;
    for (;;) {
      ASSIGN_OR_RETURN(const auto morsel, source->NextMorsel());
      if (!morsel) return Status::OK();
      position = first_position + *morsel;
      if (!IsWanted(position)) return Status::OK();
      RETURN_IF_ERROR(query_.CheckRunning());
      Sink::Worker* worker = Begin(thread, position);
      if (!emit) {
        emit =
            Timed([&, worker](Batch batch) { return Consume(worker, std::move(batch), position); },
                  sink_profile);
        const size_t most_bytes = BytesPerBatch(query_);
        emit = SplittingLarge(std::move(emit), most_bytes);
        for (size_t count = 0; const auto& op : std::views::reverse(branch.operators)) {
          if (++count % kOperatorsPerSegment == 0)
            emit = Calling(later_segments.emplace_back(std::move(emit)));
          emit = SplittingLarge(Timed(op.role(std::move(emit)), op.profile), most_bytes);
        }
      }
      ASSIGN_OR_RETURN(const SinkResult result,
                       source->Produce([&](Batch batch) -> Result<SinkResult> {
                         if (!IsWanted(position)) return SinkResult::kFinished;
                         if (batch.size == 0) return SinkResult::kNeedsMore;
                         RETURN_IF_ERROR(query_.CheckRunning());
                         return emit(std::move(batch));
                       }));
      if (result == SinkResult::kFinished) return Status::OK();
      worker->EndPosition(position);
    }
  }

  // After a failure nothing is, and the thread that met it reports it.
  bool IsWanted(size_t position) const { return !failed_ && position <= last_wanted_; }

  Sink::Worker* Begin(size_t thread, size_t position) {
    const std::scoped_lock lock(mutex_);
    positions_ = std::max(positions_, position + 1);
    if (workers_[thread] == nullptr) workers_[thread] = sink_->AddWorker();
    return workers_[thread];
  }

  Result<SinkResult> Consume(Sink::Worker* worker, Batch batch, size_t position) {
    ASSIGN_OR_RETURN(const SinkResult result, worker->Consume(std::move(batch), position));
    if (result == SinkResult::kFinished) {
      const std::scoped_lock lock(mutex_);
      last_wanted_ = std::min(last_wanted_.load(), position);
    }
    return result;
  }

  const TaskContext& query_;
  Sink* sink_;
  std::mutex mutex_;
  std::vector<Sink::Worker*> workers_;
  size_t positions_ = 0;
  std::atomic<size_t> last_wanted_ = SIZE_MAX;
  std::atomic<bool> failed_ = false;
};

Pipeline::Pipeline(std::shared_ptr<Source> source, SQLSchema schema)
    : branches_{{{std::move(source)}}}, schema_(std::move(schema)) {}

Pipeline Pipeline::Of(Generator generator, SQLSchema schema) {
  Pipeline pipeline(nullptr, std::move(schema));
  pipeline.branches_[0].generator = std::make_shared<Generator>(std::move(generator));
  return pipeline;
}

void Pipeline::Add(const Operator& op, SQLSchema schema) {
  for (Branch& branch : branches_) branch.operators.push_back({op});
  schema_ = std::move(schema);
}

void Pipeline::Append(const Pipeline& later) { Extend(&branches_, later.branches_); }

void Pipeline::Project(const std::vector<Computed>& columns) {
  const SQLSchema output(Map(columns, [](const Computed& column) { return column.field; }));
  const auto is_same = [](const Computed& column, const SQLField& field) {
    return column.expr->Is<expr::Column>() && column.expr->As<expr::Column>()->id == field.id();
  };
  if (std::ranges::equal(columns, schema_.fields(), is_same)) {
    schema_ = output;
    return;
  }
  Add(
      [expressions = Map(columns, [](const Computed& column) { return column.expr; }),
       input = schema_](BatchConsumer next) -> BatchConsumer {
        // No operator accounts for a batch, so a very wide one has fewer rows.
        constexpr size_t kMostCells = 1 << 20;
        return Slicing(
            [evaluator = std::make_shared<Evaluator>(expressions, input),
             next = std::move(next)](const Batch& batch) -> Result<SinkResult> {
              ASSIGN_OR_RETURN(Batch projected, evaluator->Evaluate(batch));
              return next(std::move(projected));
            },
            (kMostCells / (expressions.size() + 1)) + 1);
      },
      output);
}

void Pipeline::Keep(const std::vector<SQLField>& fields) { Project(Map(fields, PassThrough)); }

Status Pipeline::Run(const TaskContext& query, Sink* sink) const {
  return Runner(query, sink).Run(branches_);
}

}  // namespace bowstring
