// The three roles in a pipeline: a source, any number of operators, a sink.
//
// Each role is shared by all threads and makes a worker for each. They are made anew for each run
// of a plan. A batch is never empty, and has the columns of the pipeline's schema at that point.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "common/error.h"
#include "plan/plan_node.h"
#include "runtime/profile.h"
#include "vector/vector.h"

namespace bowstring {

// Whether the sink wants more rows. Whoever gets kFinished stops, and returns that in turn.
enum class SinkResult : uint8_t { kNeedsMore, kFinished };

// For a loop that passes batches on: returns the outcome if it is a failure or kFinished.
#define RETURN_IF_FINISHED(expression)                                                  \
  do {                                                                                  \
    Result<SinkResult> sink_result = (expression);                                      \
    if (!sink_result.ok() || *sink_result == SinkResult::kFinished) return sink_result; \
  } while (false)

// Takes a batch and passes it on.
using BatchConsumer = std::function<Result<SinkResult>(Batch)>;

class Source {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Claims the next morsel that no worker has had and returns its number, or nothing at the
    // end. Morsels are numbered 0, 1, 2, ..., and that is the order of the rows.
    virtual Result<std::optional<size_t>> NextMorsel() = 0;

    // Emits the morsel's rows, at most the batch size at a time. An empty batch goes no further,
    // and only asks whether more are wanted.
    virtual Result<SinkResult> Produce(const BatchConsumer& emit) = 0;
  };

  virtual ~Source() = default;
  virtual Result<std::unique_ptr<Worker>> MakeWorker() = 0;

  // More threads than this would find nothing to do.
  virtual size_t most_morsels() const { return SIZE_MAX; }
};

// Makes one thread's worker, which sends its output to `next`.
using Operator = std::function<BatchConsumer(BatchConsumer next)>;

class Sink {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Sorting batches by `position`, and by arrival among equals, gives the input's order.
    // Positions are 0, 1, 2, ..., and each comes to one worker.
    // kFinished says that no later row is wanted. Earlier positions still run to their ends.
    virtual Result<SinkResult> Consume(Batch batch, size_t position) = 0;
    virtual void EndPosition(size_t /*position*/) {}
  };

  // The worker of a sink that needs all of its input.
  class BlockingWorker : public Worker {
   public:
    virtual Status Append(Batch batch, size_t position) = 0;

    Result<SinkResult> Consume(Batch batch, size_t position) final {
      RETURN_IF_ERROR(Append(std::move(batch), position));
      return SinkResult::kNeedsMore;
    }
  };

  virtual ~Sink() = default;

  // Called at most once for each thread. The sink keeps the worker.
  virtual Worker* AddWorker() = 0;

  // Whether one worker has to see all rows, in order.
  virtual bool is_serial() const { return false; }

  // A worker has failed, so no other should wait for it.
  virtual void Abandon() {}
};

// Rows that are ready to flow. Branches run one after another: the inputs of a union, or a
// join's probe side and then its unmatched rows.
class Pipeline {
 public:
  // Gives a pipeline on each call, and nothing after the last.
  using Generator = std::function<Result<std::optional<Pipeline>>()>;

  Pipeline(std::shared_ptr<Source> source, SQLSchema schema);
  // Each pipeline is made only when the one before has run and is gone.
  static Pipeline Of(Generator generator, SQLSchema schema);

  const SQLSchema& schema() const { return schema_; }

  // `schema` is that of the operator's output.
  void Add(const Operator& op, SQLSchema schema);
  // `later` has the same columns.
  void Append(const Pipeline& later);

  // Replaces the columns with these. Where they are there already, it adds nothing to do.
  void Project(const std::vector<Computed>& columns);
  void Keep(const std::vector<SQLField>& fields);

  Status Run(const TaskContext& query, Sink* sink) const;

 private:
  template <typename Role>
  struct Stage {
    Role role;
    NodeProfile* profile = ScopedTimer::Current();
  };
  struct Branch {
    Stage<std::shared_ptr<Source>> source;
    std::vector<Stage<Operator>> operators;
    // In place of the source.
    std::shared_ptr<Generator> generator;
  };
  class Runner;

  std::vector<Branch> branches_;
  SQLSchema schema_;
};

// A source whose morsels a function makes, in any order and on any thread. It cuts large batches.
std::shared_ptr<Source> MakeSource(
    const TaskContext& query, size_t morsels,
    std::function<Result<SinkResult>(size_t morsel, const BatchConsumer&)> produce);

}  // namespace bowstring
