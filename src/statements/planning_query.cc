#include "statements/planning_query.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include "execution/executor.h"
#include "optimizer/optimizer.h"
#include "optimizer/rules.h"
#include "plan/plan_util.h"
#include "plan/table.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

Status CheckCanRunTwice(const PlanPtr& plan) {
  bool reads_stream = false;
  bool is_volatile = false;
  VisitPlan(PruneColumns(plan), [&](const PlanPtr& node) {
    const auto* scan = node->As<plan::Scan>();
    reads_stream |= scan != nullptr && scan->table->is_stream();
    ForEachExpr(*node, [&](const ExprPtr& e) { is_volatile |= e->is_volatile(); });
  });
  if (!reads_stream && !is_volatile) return Status::OK();
  return Error(ErrorCode::kNotSupported, "PIVOT cannot find its columns in ",
               reads_stream ? "a stream" : "rows that are random")
      .Detail("it would read the rows twice, and ",
              reads_stream ? "a stream can be read once" : "they would differ")
      .Hint("list the values after IN, or copy the rows with CREATE TABLE AS first")
      .ToStatus();
}

}  // namespace

Result<std::vector<Value>> RunPlanningQuery(const PlanPtr& plan, const TaskContext& task) {
  RETURN_IF_ERROR(task.CheckRunning());
  ASSIGN_OR_RETURN(const PlanPtr optimized, Optimize(plan, task.options()));
  RETURN_IF_ERROR(CheckCanRunTwice(optimized));
  const SQLField& column = plan->schema().field(0);
  ASSIGN_OR_RETURN(const auto table,
                   CollectPlan(optimized, arrow::schema({OutputField(column.field())}), task));
  const LogicalType type = column.logical_type();
  ArrowReader reader(type);
  std::vector<Value> values;
  for (const auto& chunk : table->column(0)->chunks()) {
    ASSIGN_OR_RETURN(const Vector cells, reader.Read(chunk->data(), 0, chunk->length()));
    for (size_t row = 0; row < cells.size(); ++row)
      values.push_back(Value::FromRow(type, cells, row));
  }
  return values;
}

}  // namespace bowstring
