// Spreading work over a query's threads.
#pragma once

#include <functional>

#include "runtime/task_context.h"

namespace bowstring {

// Runs task(0) to task(count - 1) on up to query.threads() threads, the caller's among them, and
// waits. Returns the first failure; an exception counts as one.
Status ParallelFor(const TaskContext& query, size_t count,
                   const std::function<Status(size_t)>& task);

// The same for body(begin, end) of each `step` of [0, size).
Status InParallelSteps(const TaskContext& query, size_t size, size_t step,
                       const std::function<void(size_t, size_t)>& body);

}  // namespace bowstring
