// The three roles in a pipeline: a source, any number of operators, a sink.
//
// Each role is an object that all threads share and a worker that it makes for each thread. They
// are made anew for each run of a plan. A batch is never empty, and has the columns of its plan
// node's schema.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/query_context.h"
#include "vector/vector.h"

namespace bowstring {

class Source {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Claims the next morsel that no worker has had and returns its number, or nothing at the
    // end. Morsels are numbered 0, 1, 2, ..., and that is the order of the rows.
    virtual Result<std::optional<size_t>> NextMorsel() = 0;

    // The morsel's next rows, at most the batch size, or nothing at its end.
    virtual Result<std::optional<Batch>> Next() = 0;
  };

  virtual ~Source() = default;
  virtual Result<std::unique_ptr<Worker>> MakeWorker() = 0;
};

class Operator {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Takes a batch. Next() is then called until it gives nothing.
    virtual Status Push(Batch batch) = 0;
    virtual Result<std::optional<Batch>> Next() = 0;
  };

  virtual ~Operator() = default;
  virtual Result<std::unique_ptr<Worker>> MakeWorker() = 0;
};

class Sink {
 public:
  class Worker {
   public:
    virtual ~Worker() = default;

    // Sorting batches by `position`, and by arrival among equals, gives the input's order. Batches
    // with one position come to one worker.
    virtual Status Consume(Batch batch, uint64_t position) = 0;

    // On the worker's thread, after its last batch.
    virtual Status Finish() = 0;
  };

  virtual ~Sink() = default;

  // Thread-safe. Several pipelines may feed one sink, so there may be more workers than threads,
  // or none.
  virtual Result<std::unique_ptr<Worker>> MakeWorker() = 0;

  // Once, after every worker has finished. May use ParallelFor.
  virtual Status Finish() = 0;
};

// A sink whose result is the source of the next pipeline: an aggregation, a sort, a window.
class Breaker : public Sink {
 public:
  // Once, after Finish(). The source does not outlive the breaker.
  virtual Result<std::unique_ptr<Source>> MakeSource() = 0;

  // For EXPLAIN ANALYZE.
  virtual int64_t peak_memory() const = 0;
};

}  // namespace bowstring
