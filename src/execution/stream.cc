// A query that runs on a thread of its own, and hands its batches to a reader in order.
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include <arrow/record_batch.h>
#include <unistd.h>

#include "execution/executor.h"
#include "execution/physical_planner.h"
#include "execution/result_batches.h"
#include "runtime/cancellation.h"
#include "runtime/thread.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

Status Inherited() {
  return Error(ErrorCode::kCancelled, "the query was started before this process was forked")
      .Hint("run it again in this process")
      .ToStatus();
}

class ResultStream : public arrow::RecordBatchReader, Sink, Sink::Worker {
 public:
  ResultStream(PlanPtr plan, std::shared_ptr<arrow::Schema> schema,
               std::shared_ptr<TaskContext> query, std::shared_ptr<const std::string> source)
      : plan_(std::move(plan)),
        writer_(std::move(schema)),
        query_(std::move(query)),
        source_(std::move(source)),
        thread_([this] { Run(); }) {}
  ResultStream(const ResultStream&) = delete;
  ResultStream& operator=(const ResultStream&) = delete;
  ~ResultStream() override { Stop(); }

  std::shared_ptr<arrow::Schema> schema() const override { return writer_.schema(); }

  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    return Guarded([&] { return is_inherited() ? Inherited() : TakeNext(batch); });
  }

  Status Close() override {
    if (!is_inherited()) Stop();
    return Status::OK();
  }

  // The child of a fork has none of the query's threads, but has the locks as they left them. It
  // can neither read the stream nor destroy it.
  bool is_inherited() const { return getpid() != process_; }

 private:
  struct Morsel {
    std::deque<std::shared_ptr<arrow::RecordBatch>> batches;
    bool is_complete = false;
  };

  Status TakeNext(std::shared_ptr<arrow::RecordBatch>* batch) {
    std::unique_lock lock(mutex_);
    for (;; changed_.wait(lock)) {
      SkipFinishedMorsels();
      changed_.notify_all();
      auto& batches = morsels_[next_].batches;
      if (!batches.empty()) {
        memory_.Shrink(ResultBytes(*batches.front()));
        *batch = std::move(batches.front());
        batches.pop_front();
        --queued_;
        return Status::OK();
      }
      if (outcome_) {
        *batch = nullptr;
        return *outcome_;
      }
    }
  }

  void Run() {
    const Status status = Guarded([&] {
      const CurrentQuery current(query_.get());
      const PhysicalPtr root = PlanPhysical(plan_);
      ExecutionContext context{*query_};
      ASSIGN_OR_RETURN(Pipeline pipeline, root->OpenAll(&context));
      SplitForArrow(&pipeline);
      RETURN_IF_ERROR(pipeline.Run(*query_, this));
      return is_abandoned_ ? query_->CheckRunning() : Status::OK();
    });
    Update([&] { outcome_ = WithSource(status, source_); });
  }

  void Stop() {
    query_->Cancel();
    Abandon();
    thread_.Join();
    Update([&] {
      morsels_.clear();
      memory_.Shrink(memory_.held());
    });
  }

  template <typename Change>
  void Update(Change change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  Sink::Worker* AddWorker() override { return this; }
  void Abandon() override {
    Update([&] { is_abandoned_ = true; });
  }
  void EndPosition(size_t position) override {
    Update([&] {
      morsels_[position].is_complete = true;
      SkipFinishedMorsels();
    });
  }

  void SkipFinishedMorsels() {
    while (morsels_[next_].is_complete && morsels_[next_].batches.empty()) morsels_.erase(next_++);
  }

  // The morsel that the reader waits for may always add one batch, or nothing would move.
  Result<SinkResult> Consume(Batch batch, size_t position) override {
    constexpr size_t kQueuedPerThread = 16;
    ASSIGN_OR_RETURN(auto converted, writer_.Write(batch));
    const size_t bytes = ResultBytes(*converted);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      const bool has_room = queued_ < kQueuedPerThread * query_->threads() &&
                            memory_.held() + bytes <= memory_.work_bytes() * query_->threads();
      return is_abandoned_ || has_room || (position == next_ && morsels_[position].batches.empty());
    });
    if (is_abandoned_) return SinkResult::kFinished;
    RETURN_IF_ERROR(memory_.Grow(bytes));
    morsels_[position].batches.push_back(std::move(converted));
    ++queued_;
    changed_.notify_all();
    return SinkResult::kNeedsMore;
  }

  pid_t process_ = getpid();
  PlanPtr plan_;
  ArrowWriter writer_;
  std::shared_ptr<TaskContext> query_;
  std::shared_ptr<const std::string> source_;
  OperatorMemory memory_{*query_, "result"};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Morsel> morsels_;
  size_t next_ = 0;
  size_t queued_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::optional<Status> outcome_;
  Thread thread_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> StreamPlan(PlanPtr plan,
                                                     std::shared_ptr<arrow::Schema> schema,
                                                     std::shared_ptr<TaskContext> query,
                                                     std::shared_ptr<const std::string> source) {
  return {new ResultStream(std::move(plan), std::move(schema), std::move(query), std::move(source)),
          [](const ResultStream* stream) {
            if (!stream->is_inherited()) delete stream;
          }};
}

}  // namespace bowstring
