// The distinct rows that a recursive UNION has given so far.
#pragma once

#include "execution/pipeline.h"
#include "execution/spill/blocks.h"
#include "vector/group_table.h"

namespace bowstring {

// Each round asks about all of them, so they cannot spill.
class DistinctSink : private Sink, private Sink::BlockingWorker {
 public:
  DistinctSink(const SQLSchema& schema, MemoryPtr memory);

  // Runs the pipeline, and gives those of its rows that are new.
  Result<Blocks> AddNew(Pipeline rows);

 private:
  Sink::Worker* AddWorker() override { return this; }
  bool is_serial() const override { return true; }
  Status Append(Batch batch, size_t position) override;

  GroupTable table_;
  MemoryPtr memory_;
  size_t reserved_ = 0;
};

}  // namespace bowstring
