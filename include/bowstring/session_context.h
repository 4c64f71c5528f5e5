#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "bowstring/data_frame.h"
#include "bowstring/options.h"

namespace bowstring {

class Session;

/// \brief Values for a statement's `$1` or `?`, and `$name`. Every one must be used.
///
///     ctx.Sql("SELECT * FROM t WHERE id = $1", {.positional = {arrow::MakeScalar(7)}});
struct Parameters {
  std::vector<std::shared_ptr<arrow::Scalar>> positional{};
  std::map<std::string, std::shared_ptr<arrow::Scalar>> named{};
};

/// \brief Names and keywords, sorted and quoted as needed, to replace the bytes from `begin` on.
struct Completion {
  size_t begin = 0;
  std::vector<std::string> choices{};
};

/// \brief Statements separated by semicolons, run one at a time. Spans point into the whole text.
///
///     Script script = ctx.OpenScript(text);
///     while (std::optional<DataFrame> frame = script.Next()) {
///       ARROW_ASSIGN_OR_RAISE(auto table, frame->Collect());
///       if (frame->has_result()) Print(*table);
///     }
class Script {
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

/// \brief Tables, views and settings, and the way to query them.
///
/// Safe to use from several threads at once. Copies are the same session. Frames, readers and
/// tables stay valid after the last copy is gone.
///
/// A table's `name` is written as in SQL, so it may be dotted or quoted: `sales.orders`,
/// `"2024.q1"`. Registering replaces any table or view of that name.
class SessionContext {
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

  /// \brief Prepare to run a text statement by statement. Nothing runs yet.
  Script OpenScript(std::string text);

  /// \brief A table or view, with its name as its columns' qualifier.
  DataFrame Table(std::string_view name) const;

  /// \brief A plan from a LogicalPlanBuilder, to be run in this session.
  DataFrame FromPlan(const LogicalPlan& plan) const;

  /// \brief Arrow data, which is not copied. The columns have no qualifier.
  DataFrame FromArrow(const std::shared_ptr<arrow::Table>& table) const;
  DataFrame FromArrow(const std::shared_ptr<arrow::RecordBatch>& batch) const;
  /// \brief Reads the stream to its end now, so that the frame can run more than once.
  DataFrame FromArrow(const std::shared_ptr<arrow::RecordBatchReader>& reader) const;

  /// \brief A file, a folder, a glob or `-` for standard input, with its stem as its columns'
  /// qualifier. `ReadFile` and `ReadFiles` go by the option `format`, or else by the files.
  DataFrame ReadFile(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadFiles(const std::vector<std::string>& paths, const FileOptions& options = {}) const;
  DataFrame ReadParquet(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadCsv(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadJson(const std::string& path, const FileOptions& options = {}) const;
  DataFrame ReadIpc(const std::string& path, const FileOptions& options = {}) const;

  /// \brief Give Arrow data a name. INSERT adds to the session's table, never to the caller's.
  arrow::Status RegisterTable(std::string_view name, const std::shared_ptr<arrow::Table>& table);
  arrow::Status RegisterTable(std::string_view name,
                              const std::shared_ptr<arrow::RecordBatchReader>& reader);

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

  /// \brief Make the queries that are running fail with `cancelled`. Safe in a signal handler.
  void Interrupt() const;

  /// \brief An estimate, from 0 to 1, of how much of its input the latest query has read.
  double Progress() const;

  /// \brief What may stand for the word that ends at byte `cursor` of some unfinished SQL.
  ///
  ///     ctx.Complete("SELECT o.to FROM orders o", 11);  // {.begin = 9, .choices = {"total"}}
  Completion Complete(std::string_view sql, size_t cursor) const;

 private:
  std::shared_ptr<Session> session_;
};

}  // namespace bowstring
