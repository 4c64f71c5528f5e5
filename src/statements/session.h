// What the copies of a SessionContext and their frames share.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "binder/column_origins.h"
#include "bowstring/functions.h"
#include "bowstring/options.h"
#include "catalog/catalog.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/task_context.h"
#include "statements/settings.h"
#include "tables/stream_table.h"

namespace bowstring {

// Thread-safe. Copies have the same tables, functions and settings.
class Session {
 public:
  explicit Session(SessionOptions options);

  // A copy whose work ends once `stop` is requested.
  std::shared_ptr<Session> WithStop(arrow::StopToken stop) const;
  // A copy for one run of a query, which keeps what it has read of streams if it starts over.
  std::shared_ptr<Session> ForOneRun() const;
  // A session of its own that starts as a copy of this one, and in which no query has any rows.
  std::shared_ptr<Session> Clone() const;
  bool is_rehearsal() const { return shared_->is_rehearsal; }

  Catalog& catalog() const { return shared_->catalog; }

  SessionOptions options() const;
  // Fails if the session was made with an option that is out of range.
  Result<SessionOptions> CheckedOptions() const;
  Status Set(std::string_view name, std::string_view value, Setter setter);

  void AddFunction(const FunctionPtr& function);
  void AddTableFunction(const std::string& name, TableFunction function);

  // For a statement that starts now.
  Environment MakeEnvironment() const;
  std::shared_ptr<const TableFunctions> table_functions() const;
  // For the steps of a frame that starts now. It does not keep the session alive, as a view of the
  // session may hold it.
  std::shared_ptr<const Surroundings> MakeSurroundings() const;

  QueryMonitor& monitor() const { return *shared_->monitor; }
  // For work that can be interrupted and can time out, such as sampling a file.
  std::shared_ptr<TaskContext> StartTask() const;
  // For a query with settings of its own, within the session's budget.
  std::shared_ptr<TaskContext> StartTask(const SessionOptions& settings) const;
  // StartTask, for those who must not keep the session alive.
  std::function<std::shared_ptr<TaskContext>()> WorkStarter() const;

  // The schema in which the relation's rows leave the session.
  Result<std::shared_ptr<arrow::Schema>> OutputOf(const Relation& relation) const;

  // A query that is optimized and may start.
  struct Prepared {
    PlanPtr plan;
    std::shared_ptr<TaskContext> query;
  };
  Result<Prepared> Prepare(const Relation& relation) const;

  Result<std::shared_ptr<arrow::Table>> Collect(const Relation& relation,
                                                const std::shared_ptr<arrow::Schema>& schema) const;
  Result<std::string> Explain(const Relation& relation, bool analyze) const;

 private:
  struct Shared {
    Catalog catalog;
    std::shared_ptr<MemoryBudget> budget = std::make_shared<MemoryBudget>();
    std::shared_ptr<QueryMonitor> monitor = std::make_shared<QueryMonitor>();
    ForkSafeMutex mutex;
    SessionOptions options;
    Status validity;
    bool is_rehearsal = false;
    // Replaced whole, so that a statement sees one set.
    std::shared_ptr<const UserFunctions> functions = std::make_shared<UserFunctions>();
    std::shared_ptr<const TableFunctions> table_functions = std::make_shared<TableFunctions>();
  };
  class FrameSurroundings;

  explicit Session(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
  arrow::StopToken stop_;
  std::shared_ptr<KeptStreams> streams_;
};

using SessionPtr = std::shared_ptr<Session>;

// Fails for the plan of a frame that uses another's columns.
Status CheckUncorrelated(const PlanPtr& plan);

}  // namespace bowstring
