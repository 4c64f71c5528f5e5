#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "bowstring/completion.h"
#include "bowstring/data_frame.h"
#include "bowstring/functions.h"
#include "bowstring/options.h"
#include "bowstring/parameters.h"
#include "bowstring/table_provider.h"

struct ArrowArrayStream;

namespace bowstring {

class Session;

/// \brief Gives the rows for a bare name that no table of the session has, or nothing. It is not
/// asked for the names in a view or a macro, or while file access is restricted or settings locked.
using FallbackTables =
    std::function<arrow::Result<std::optional<DataFrame>>(const std::string& name)>;

/// \brief Statements separated by semicolons, run one at a time. Spans point into the whole text.
///
///     Script script = ctx.OpenScript(text);
///     while (std::optional<DataFrame> frame = script.Next()) {
///       ARROW_ASSIGN_OR_RAISE(auto table, frame->Collect());
///       if (frame->has_result()) Print(*table);
///     }
class BOWSTRING_API Script {
 public:
  Script(Script&& other) noexcept;
  Script& operator=(Script&& other) noexcept;
  ~Script();

  /// \brief What `Sql` would give for the next statement, or nothing at the end. After a failure
  /// the script goes on with the statement that follows.
  std::optional<DataFrame> Next();

  /// \brief Whether `text` is blank or ends in a semicolon that is outside quotes and comments.
  /// A prompt reads further lines until it does.
  static bool IsComplete(std::string_view text);

 private:
  friend class SessionContext;
  struct Impl;
  explicit Script(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

/// \brief SQL that has been parsed, to be run with one set of values after another. Immutable.
///
///     ARROW_ASSIGN_OR_RAISE(auto find, ctx.Prepare("SELECT name FROM staff WHERE id = $1"));
///     find.Execute({.positional = {arrow::MakeScalar(7)}}).Collect();
class BOWSTRING_API PreparedStatement {
 public:
  /// \brief Each once: "1", "2" and so on in order, then the names in lower case, as they come.
  const std::vector<std::string>& parameter_names() const;

  /// \brief Whether the text is one query, which `Execute` only plans.
  bool is_query() const;

  /// \brief What `Sql` would give now. Names are resolved anew, with the values' types.
  DataFrame Execute(const Parameters& parameters = {}) const;

  /// \brief Run a statement that is not a query once for each set of values, and give the sum of
  /// `DataFrame::rows_affected`. Any rows of RETURNING are dropped.
  ///
  /// An INSERT of VALUES that has no subquery, no DO UPDATE and no parameter elsewhere runs as one
  /// statement, and so inserts all of its rows or none. Any other stops at the first set that
  /// fails, and the earlier ones have had their effect.
  arrow::Result<std::optional<int64_t>> ExecuteMany(const std::vector<Parameters>& sets) const;

  /// \brief The same statement, as if prepared by `SessionContext::WithStopToken(stop)`.
  PreparedStatement WithStopToken(arrow::StopToken stop) const;
  /// \brief Likewise for `SessionContext::WithFallbackTables(find)`.
  PreparedStatement WithFallbackTables(FallbackTables find) const;

 private:
  friend class SessionContext;
  struct Impl;
  PreparedStatement(std::shared_ptr<Session> session, std::shared_ptr<const Impl> impl);

  std::shared_ptr<Session> session_;
  std::shared_ptr<const Impl> impl_;
};

/// \brief Tables, views and settings, and the way to query them.
///
/// Safe to use from several threads at once. Copies are the same session. Frames, readers and
/// tables stay valid after the last copy is gone.
///
/// A table's `name` is written as in SQL, so it may be dotted or quoted: `sales.orders`,
/// `"2024.q1"`. Registering replaces any table or view of that name.
class BOWSTRING_API SessionContext {
 public:
  SessionContext();
  /// \brief If an option is out of range, every query fails with the reason.
  explicit SessionContext(SessionOptions options);

  SessionOptions options() const;
  /// \brief Change a setting, as `SET name = value` does. It holds for queries started later.
  arrow::Status Set(std::string_view name, std::string_view value);

  /// \brief Plan a query, or run any other statement at once.
  ///
  /// Names are resolved now; rows are read when the frame runs. Of several statements, all but the
  /// last are run to their end, and the first failure stops them.
  DataFrame Sql(std::string_view sql, const Parameters& parameters = {});

  /// \brief Parse what `Sql` takes. Nothing runs yet.
  arrow::Result<PreparedStatement> Prepare(std::string_view sql) const;

  /// \brief Prepare to run a text statement by statement. Nothing runs yet.
  Script OpenScript(std::string text);

  /// \brief A table or view, with its name as its columns' qualifier.
  DataFrame Table(std::string_view name, Caller caller = {}) const;

  /// \brief A plan from a LogicalPlanBuilder, to be run in this session.
  DataFrame FromPlan(const LogicalPlan& plan) const;

  /// \brief Arrow data, which is not copied. The columns have no qualifier.
  DataFrame FromArrow(const std::shared_ptr<arrow::Table>& table) const;
  DataFrame FromArrow(const std::shared_ptr<arrow::RecordBatch>& batch) const;
  /// \brief A stream is read by the first query that runs over it, which may use it many times.
  /// Later queries fail with `stream_consumed`; `DataFrame::Cache` keeps the rows for them.
  DataFrame FromArrow(const std::shared_ptr<arrow::RecordBatchReader>& reader) const;
  /// \brief A stream of Arrow's C interface, which is moved from, even on failure.
  DataFrame FromArrow(ArrowArrayStream* stream) const;

  DataFrame FromProvider(std::shared_ptr<TableProvider> provider) const;

  /// \brief A file, a folder, a glob or `-` for standard input, with its stem as its columns'
  /// qualifier. `ReadFile` and `ReadFiles` go by the option `format`, or else by the files.
  DataFrame ReadFile(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadFiles(const std::vector<std::string>& paths, const FileOptions& options = {}) const;
  DataFrame ReadParquet(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadCsv(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadJson(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadIpc(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadXlsx(const std::string& path, const FileOptions& options = {}) const;

  /// \brief Give Arrow data a name. INSERT adds to the session's table, never to the caller's.
  arrow::Status RegisterTable(std::string_view name, const std::shared_ptr<arrow::Table>& table);
  /// \brief A stream is read once, as with `FromArrow`.
  arrow::Status RegisterTable(std::string_view name,
                              const std::shared_ptr<arrow::RecordBatchReader>& reader);
  arrow::Status RegisterTable(std::string_view name, std::shared_ptr<TableProvider> provider);

  /// \brief Store a copy of the rows as a table. A column that is not nullable becomes NOT NULL.
  arrow::Status CreateTable(std::string_view name, const std::shared_ptr<arrow::Table>& rows,
                            IfExists if_exists = IfExists::kFail) const;

  /// \brief Give a name to what `ReadFile` takes. Each query reads the files as they are then.
  arrow::Status RegisterFile(std::string_view name, const std::string& path,
                             const FileOptions& options = {});
  arrow::Status RegisterParquet(std::string_view name, const std::string& path,
                                const FileOptions& options = {});
  arrow::Status RegisterCsv(std::string_view name, const std::string& path,
                            const FileOptions& options = {});
  arrow::Status RegisterJson(std::string_view name, const std::string& path,
                             const FileOptions& options = {});
  arrow::Status RegisterIpc(std::string_view name, const std::string& path,
                            const FileOptions& options = {});
  arrow::Status RegisterXlsx(std::string_view name, const std::string& path,
                             const FileOptions& options = {});

  /// \brief Add a catalog, or replace one that was registered. DROP CATALOG removes it.
  arrow::Status RegisterCatalog(std::string_view name, std::shared_ptr<CatalogProvider> catalog);

  /// \brief Make a folder of Delta tables a catalog, as ATTACH does. Without a name it becomes the
  /// default catalog, so that CREATE TABLE stores its tables there.
  arrow::Status Attach(const std::string& path, std::string_view name = "", bool read_only = false);

  /// \brief Add a function, for the queries that are planned from now on. It hides any other of
  /// its name, so a built-in function of a later release does not change a program's meaning.
  arrow::Status RegisterFunction(std::string_view name, ScalarFunction function);
  arrow::Status RegisterAggregate(std::string_view name, AggregateFunction function);
  arrow::Status RegisterTableFunction(std::string_view name, TableFunction function);

  /// \brief The same, for a function with several signatures. A call takes the one that needs the
  /// cheapest implicit casts, and fails with `type_mismatch` if several are equally cheap.
  arrow::Status RegisterFunctionOverloads(std::string_view name,
                                          std::vector<ScalarFunction> overloads);
  arrow::Status RegisterAggregateOverloads(std::string_view name,
                                           std::vector<AggregateFunction> overloads);

  /// \brief Forget a table or a view. The frames that use it still work.
  arrow::Status Deregister(std::string_view name);

  /// \brief The same session, but what is started through it, and the frames that it makes, fail
  /// with `cancelled` once `stop` is requested. Other queries go on.
  SessionContext WithStopToken(arrow::StopToken stop) const;

  /// \brief The same session, with a `change_count` of its own.
  SessionContext NewConnection() const;

  /// \brief How many statements have changed rows or definitions through this connection, its
  /// copies and its frames. Settings, registered names and written files do not count.
  int64_t change_count() const;

  /// \brief The same session, but SQL and `Table` that go through it may use `find`'s tables. The
  /// frames that they make do not keep `find`.
  SessionContext WithFallbackTables(FallbackTables find) const;

  /// \brief Make the queries that are running fail with `cancelled`. Safe in a signal handler.
  void Interrupt() const;

  /// \brief An estimate, from 0 to 1, of how much of its input the latest query has read.
  double Progress() const;

  /// \brief What may stand for the word that ends at byte `cursor` of some unfinished SQL.
  ///
  ///     ctx.Complete("SELECT o.to FROM orders o", 11);  // {.begin = 9, .choices = {"total"}}
  Completion Complete(std::string_view sql, size_t cursor) const;

 private:
  friend class Checker;
  friend class Project;
  friend struct PrivateAccess;
  explicit SessionContext(std::shared_ptr<Session> session);

  std::shared_ptr<Session> session_;
};

/// \brief Plan one query from the schemas of its tables alone, whose names are written as in SQL.
/// It reads no file and has no effect.
BOWSTRING_API arrow::Result<LogicalPlan> PlanSql(
    std::string_view sql, const std::map<std::string, std::shared_ptr<arrow::Schema>>& tables);

}  // namespace bowstring
