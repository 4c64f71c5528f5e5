// What the copies of a SessionContext and their frames share.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "binder/binder.h"
#include "bowstring/functions.h"
#include "bowstring/options.h"
#include "catalog/catalog.h"
#include "catalog/catalog_resolver.h"
#include "functions/session_state.h"
#include "runtime/fork_safe_mutex.h"
#include "runtime/task_context.h"
#include "statements/settings.h"

namespace bowstring {

// Thread-safe. Copies have the same tables, functions and settings.
class Session {
 public:
  explicit Session(SessionOptions options);

  // A copy whose work ends once `stop` is requested.
  std::shared_ptr<Session> WithStop(arrow::StopToken stop) const;
  // A copy that counts its own changes.
  std::shared_ptr<Session> NewConnection() const;
  // A copy whose statements fall back on these tables, or with null on none.
  std::shared_ptr<Session> WithFallback(std::shared_ptr<const FallbackFinder> fallback) const;
  const std::shared_ptr<const FallbackFinder>& fallback() const { return fallback_; }
  // A separate session that starts as a copy of this one, for dry runs. It shares the rows of
  // tables, so no statement may be executed in it.
  std::shared_ptr<Session> Clone() const;

  Catalog& catalog() const { return shared_->catalog; }

  SessionOptions options() const;
  // Fails if the session was made with an option that is out of range.
  Result<SessionOptions> CheckedOptions() const;
  Status Set(std::string_view name, std::string_view value, Setter setter) const;

  void AddFunction(const Overloads& overloads);
  void AddTableFunction(const std::string& name, TableFunction function);

  // `name` is case-folded. Without a value, the variable is unset.
  void SetVariable(const std::string& name, const std::optional<Value>& value) const;

  // Null stands for none.
  void SetPrepared(std::string_view name, std::shared_ptr<const ast::Statement> statement) const;
  std::shared_ptr<const ast::Statement> FindPrepared(std::string_view name) const;

  // For a statement that starts now. If it is SQL, `statement` is its place in `source`.
  Environment MakeEnvironment(std::shared_ptr<const std::string> source = nullptr,
                              Span statement = {}) const;
  std::shared_ptr<const TableFunctions> table_functions() const;
  CatalogResolver MakeResolver(const BindContext& context, const TaskContext& task) const;

  // The statements that have changed rows or definitions.
  int64_t change_count() const { return *changes_; }
  void CountChange() const { ++*changes_; }

  QueryMonitor& monitor() const { return *shared_->monitor; }
  // For work that can be interrupted and can time out, such as sampling a file.
  std::shared_ptr<TaskContext> StartTask() const;
  // For a query with settings of its own, within the session's budget.
  std::shared_ptr<TaskContext> StartTask(const SessionOptions& settings) const;

  // The schema in which the relation's rows leave the session.
  Result<std::shared_ptr<arrow::Schema>> OutputOf(const Relation& relation) const;

 private:
  struct Shared {
    Catalog catalog;
    std::shared_ptr<MemoryBudget> budget = std::make_shared<MemoryBudget>();
    std::shared_ptr<QueryMonitor> monitor = std::make_shared<QueryMonitor>();
    ForkSafeMutex mutex;
    SessionOptions options;
    Status validity;
    // Replaced whole, so that a statement sees one set.
    std::shared_ptr<const UserFunctions> functions = std::make_shared<UserFunctions>();
    std::shared_ptr<const TableFunctions> table_functions = std::make_shared<TableFunctions>();
    std::shared_ptr<const Variables> variables = std::make_shared<Variables>();
    // By their case-folded names.
    std::map<std::string, std::shared_ptr<const ast::Statement>> prepared;
  };

  std::shared_ptr<Shared> shared_;
  arrow::StopToken stop_;
  std::shared_ptr<std::atomic<int64_t>> changes_ = std::make_shared<std::atomic<int64_t>>();
  std::shared_ptr<const FallbackFinder> fallback_;
};

using SessionPtr = std::shared_ptr<Session>;

}  // namespace bowstring
