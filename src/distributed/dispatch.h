// The client's part: from a plan to what a scheduler is given, and back to rows.
#pragma once

#include <memory>
#include <optional>

#include "distributed/wire/fragment.h"

namespace bowstring {

struct Dispatch {
  std::string_view version;
  std::shared_ptr<TaskContext> query;
  // The SQL that the plan's spans point into, or null.
  std::shared_ptr<const std::string> source;
  StageOptions options;
  // Where the last stage writes its rows, if it does.
  std::optional<Fragment::Target> target;
};

// Runs the client's own stages, has the scheduler run the others, and gives the last one's outputs.
Result<arrow::BufferVector> RunStages(const StagePlan& plan, const Dispatch& dispatch,
                                      const StageScheduler& scheduler);

// Those outputs as a table of `schema`.
Result<std::shared_ptr<arrow::Table>> CollectOutputs(const arrow::BufferVector& outputs,
                                                     const std::shared_ptr<arrow::Schema>& schema,
                                                     const TaskContext& query);

}  // namespace bowstring
