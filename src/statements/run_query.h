// Optimizing and running a bound query.
#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>

#include "statements/retry.h"

namespace bowstring {

class FileWriter;

// Fails for the plan of a frame that uses another's columns.
Status CheckUncorrelated(const PlanPtr& plan);

// The schema of the query's result, with its lineage if the session asks for that.
Result<std::shared_ptr<arrow::Schema>> ResultSchema(const Session& session,
                                                    const Relation& relation);

// A plan that is ready to run. It reads one version of each table, however often it scans it.
struct OptimizedQuery {
  PlanPtr plan;
  std::shared_ptr<TaskContext> task;
};
Result<OptimizedQuery> OptimizeQuery(Attempt* attempt, const Relation& relation);

Result<std::shared_ptr<arrow::Table>> CollectQuery(Attempt* attempt, const Relation& relation,
                                                   const std::shared_ptr<arrow::Schema>& schema);

// The schema in which a table stores the query's rows. Every column is nullable.
std::shared_ptr<arrow::Schema> StoredSchema(const Relation& relation);

// Fails for a NULL that the column forbids.
Status CheckNotNull(const arrow::Field& column, const arrow::ChunkedArray& values);

// The rows for a table of `schema`, in memory of their own. Fails for a NULL that it forbids.
Result<std::shared_ptr<arrow::Table>> CollectForTable(Attempt* attempt, const Relation& relation,
                                                      const arrow::Schema& schema);

// The reader's failures point into `source`, which may be null.
Result<ReaderPtr> StreamQuery(Attempt* attempt, const Relation& relation,
                              std::shared_ptr<const std::string> source);

Status WriteQuery(Attempt* attempt, const Relation& relation, const FileWriter& writer);

enum class ExplainAs : uint8_t { kText, kAnalyzed, kGraphviz };
Result<std::string> ExplainQuery(Attempt* attempt, const Relation& relation, ExplainAs form);

}  // namespace bowstring
