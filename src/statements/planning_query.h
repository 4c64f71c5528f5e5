// Running a query while another is planned, as a PIVOT does to learn its columns.
#pragma once

#include <vector>

#include "plan/plan_node.h"
#include "runtime/task_context.h"

namespace bowstring {

// The values of a plan's one column. It runs as part of `task`, so within the same time and memory.
// Fails, before reading anything, if the query itself could not then have the same rows.
Result<std::vector<Value>> RunPlanningQuery(const PlanPtr& plan, const TaskContext& task);

}  // namespace bowstring
