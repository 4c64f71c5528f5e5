#include "statements/run_query.h"

#include <algorithm>
#include <map>

#include <arrow/table.h>

#include "common/collections.h"
#include "execution/executor.h"
#include "optimizer/optimizer.h"
#include "plan/graphviz.h"
#include "plan/plan_printer.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "statements/lineage.h"
#include "tables/file_writer.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// Scans start at different times, and a table may be changed in between.
TaskContext::Snapshot PinVersions(const PlanPtr& plan) {
  TaskContext::Snapshot versions;
  VisitPlan(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<plan::Scan>();
    if (scan == nullptr || versions.contains(scan->table.get())) return;
    if (TablePtr version = scan->table->CurrentVersion()) versions[scan->table.get()] = version;
  });
  return versions;
}

void StartProgress(const PlanPtr& plan, QueryMonitor* monitor) {
  double rows = 0;
  VisitPlan(plan, [&](const PlanPtr& node) {
    if (const auto* scan = node->As<plan::Scan>()) rows += scan->table->EstimateRows();
  });
  monitor->rows_expected = static_cast<int64_t>(std::min(rows, 1e18));
  monitor->rows_scanned = 0;
}

}  // namespace

Status CheckUncorrelated(const PlanPtr& plan) {
  if (OuterReferences(plan).empty()) return Status::OK();
  return Error(ErrorCode::kUnknownColumn, "an outer column is used outside its frame")
      .Detail(
          "a frame that has one runs only as a subquery of that column's frame, or joined to it")
      .ToStatus();
}

Result<std::shared_ptr<arrow::Schema>> ResultSchema(const Session& session,
                                                    const Relation& relation) {
  ASSIGN_OR_RETURN(const auto schema, session.OutputOf(relation));
  return session.options().lineage_metadata ? WithLineage(*schema, session, relation) : schema;
}

Result<OptimizedQuery> OptimizeQuery(Attempt* attempt, const Relation& relation) {
  const Session& session = attempt->session();
  ASSIGN_OR_RETURN(const SessionOptions settings, session.CheckedOptions());
  auto task = session.StartTask(settings);
  RETURN_IF_ERROR(task->CheckRunning());
  const CurrentQuery current(task.get());
  RETURN_IF_ERROR(CheckUncorrelated(relation.plan));
  ASSIGN_OR_RETURN(PlanPtr plan, Optimize(relation.VisiblePlan(), settings));
  plan = attempt->KeepStreams(plan);
  task->set_snapshot(PinVersions(plan));
  StartProgress(plan, &session.monitor());
  return OptimizedQuery{std::move(plan), std::move(task)};
}

Result<std::shared_ptr<arrow::Table>> CollectQuery(Attempt* attempt, const Relation& relation,
                                                   const std::shared_ptr<arrow::Schema>& schema) {
  ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
  return CollectPlan(query.plan, schema, *query.task);
}

std::shared_ptr<arrow::Schema> StoredSchema(const Relation& relation) {
  return arrow::schema(Map(relation.Visible(), [](const SQLField& field) {
    return OutputField(field.field())->WithNullable(true);
  }));
}

Status CheckNotNull(const arrow::Field& column, const arrow::ChunkedArray& values) {
  if (column.nullable() || values.null_count() == 0) return Status::OK();
  return Error(ErrorCode::kNotNullViolation, "column ", Quoted(column.name()), " cannot be NULL")
      .ToStatus();
}

Result<std::shared_ptr<arrow::Table>> CollectForTable(Attempt* attempt, const Relation& relation,
                                                      const arrow::Schema& schema) {
  ASSIGN_OR_RETURN(auto rows,
                   CollectQuery(attempt, relation, StoredSchema(relation)).Map(OwnedRows));
  for (int i = 0; i < schema.num_fields(); ++i)
    RETURN_IF_ERROR(CheckNotNull(*schema.field(i), *rows->column(i)));
  return rows;
}

Result<ReaderPtr> StreamQuery(Attempt* attempt, const Relation& relation,
                              std::shared_ptr<const std::string> source) {
  ASSIGN_OR_RETURN(const auto schema, ResultSchema(attempt->session(), relation));
  ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
  return StreamPlan(query.plan, schema, query.task, std::move(source));
}

Status WriteQuery(Attempt* attempt, const Relation& relation, const FileWriter& writer) {
  ASSIGN_OR_RETURN(ReaderPtr rows, StreamQuery(attempt, relation, nullptr));
  if (writer.is_direct()) {
    ASSIGN_OR_RETURN(rows, attempt->Commit(std::move(rows)));
  }
  return writer.Write(rows.get());
}

Result<std::string> ExplainQuery(Attempt* attempt, const Relation& relation, ExplainAs form) {
  ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
  if (form == ExplainAs::kAnalyzed) return AnalyzePlan(query.plan, *query.task);
  return form == ExplainAs::kGraphviz ? DrawPlan(query.plan) : PrintPlan(query.plan);
}

}  // namespace bowstring
