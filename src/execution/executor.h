// Running an optimized plan.
#pragma once

#include <memory>
#include <string>

#include "plan/plan_node.h"
#include "runtime/task_context.h"

namespace bowstring {

// `schema` gives the result's names and types, one for each of the plan's columns.
Result<std::shared_ptr<arrow::Table>> CollectPlan(const PlanPtr& plan,
                                                  const std::shared_ptr<arrow::Schema>& schema,
                                                  const TaskContext& query);

// The query runs only a little ahead of its reader, and stops when the reader is dropped. A
// failure points into `source`, which may be null.
std::shared_ptr<arrow::RecordBatchReader> StreamPlan(PlanPtr plan,
                                                     std::shared_ptr<arrow::Schema> schema,
                                                     std::shared_ptr<TaskContext> query,
                                                     std::shared_ptr<const std::string> source);

// Runs the plan, drops the rows, and prints it with each operator's rows, time and memory.
Result<std::string> AnalyzePlan(const PlanPtr& plan, const TaskContext& query);

}  // namespace bowstring
