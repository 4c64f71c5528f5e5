// The worker's part: one task of a stage.
#pragma once

#include <functional>
#include <memory>

#include "bowstring/stages.h"
#include "functions/function.h"
#include "runtime/task_context.h"

namespace bowstring {

// What a task needs of the session that runs it.
struct TaskHost {
  std::string_view version;
  SessionOptions options;
  BindContext functions;
  std::function<std::shared_ptr<TaskContext>(const SessionOptions&)> start_query;
};

Result<PieceResult> RunFragment(const TaskHost& host, std::string_view fragment, int piece,
                                const std::vector<arrow::BufferVector>& inputs);

}  // namespace bowstring
