#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/cancel.h>

#include "bowstring/expr.h"
#include "bowstring/file_options.h"
#include "bowstring/lineage.h"
#include "bowstring/logical_plan_builder.h"
#include "bowstring/sql_schema.h"
#include "bowstring/step_options.h"

namespace bowstring {

class GroupedFrame;
struct FrameState;

/// \brief The place in a program that calls a step, for its diagnostic. Leave it to its default.
struct Caller {
  Caller(const char* in_file = __builtin_FILE(), uint32_t at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}

  /// May be null.
  const char* file;
  uint32_t line;
};

/// \brief What to do if a table or view of the name exists already.
enum class IfExists : uint8_t { kFail, kReplace, kIgnore };

/// \brief A query that has not run yet. Immutable, cheap to copy, safe to share between threads.
///
/// Each step resolves its names at once. A frame keeps its first failure, and gives it back from
/// `status()` and from whatever runs it. A name in a string is a reference, which may be dotted
/// or quoted, and never an expression; one that matches nothing, or several columns, is an error.
///
///     DataFrame joined = df1.As("t1").Join(df2.As("t2"), Col("t1.id") == Col("t2.id"));
///     ARROW_ASSIGN_OR_RAISE(auto table, joined.Select({"t1.id", "t2.name"}).Collect());
class [[nodiscard]] BOWSTRING_API DataFrame {
 public:
  const arrow::Status& status() const;

  /// \brief False for a statement that only has an effect, such as INSERT. Running such a frame
  /// does nothing more, and gives no columns and no rows.
  bool has_result() const;

  /// \brief The number of rows that the frame's statement has inserted, updated or deleted. Nothing
  /// for a statement of another kind, and for a frame that a step has made of this one.
  std::optional<int64_t> rows_affected() const;

  /// \brief The columns, with their qualifiers. None if the frame has failed.
  SQLSchema schema() const;

  /// \brief The plan as it was built, before optimization.
  arrow::Result<LogicalPlan> plan() const;

  /// \brief This frame's column of that name, even after a join with a frame that has one
  /// too. The name is not split at dots.
  ///
  ///     DataFrame staff = people.As("staff"), boss = people.As("boss");
  ///     staff.Join(boss, staff["boss_id"] == boss["id"]);
  Expr operator[](std::string_view name) const;

  /// \brief The same, but a wrong name fails here, and not in the step that uses the column.
  arrow::Result<Expr> Column(std::string_view name) const;

  /// \brief A column of this frame, for use in the steps of a correlated subquery of it, or of the
  /// right side of a lateral join with it.
  ///
  ///     orders.Filter(items.Filter(Col("order_id") == orders.Outer("id")).Exists())
  Expr Outer(const SelectItem& column) const;

  /// \brief As a subquery: whether this frame has any row.
  Expr Exists() const;
  /// \brief As a subquery: the value of its one column. NULL for no row, an error for several.
  Expr Scalar() const;

  /// \brief Qualify every column with `alias`, hiding any earlier qualifier. `column_names` rename
  /// the first columns.
  ///
  ///     DataFrame boss = staff.As("boss");  // boss.id, boss.name
  DataFrame As(std::string alias, std::vector<std::string> column_names = {},
               Caller caller = {}) const;

  ///     orders.Select({"o.id", (Col("price") * Col("quantity")).As("total")})
  DataFrame Select(const std::vector<SelectItem>& items, Caller caller = {}) const;

  DataFrame Filter(const Expr& condition, Caller caller = {}) const;

  /// \brief Replace the column that `name` refers to, or add one if there is none.
  DataFrame WithColumn(std::string_view name, const Expr& value, Caller caller = {}) const;

  /// \brief The same for several columns, all computed from this frame's. An item's alias is its
  /// name. Without one it must hold a `Selector`, and replaces each of that selector's columns.
  DataFrame WithColumns(const std::vector<SelectItem>& items, Caller caller = {}) const;

  DataFrame Rename(const SelectItem& column, std::string new_name, Caller caller = {}) const;
  /// \brief Rename several columns at once, so that two may swap their names.
  DataFrame Rename(const std::vector<std::pair<SelectItem, std::string>>& names,
                   Caller caller = {}) const;

  /// \brief Replace NULL with `value` in these columns, or else in all that are of its kind, such
  /// as numbers or text. A column keeps its type if that can hold the value, and becomes a float
  /// only if it is named.
  DataFrame FillNull(const Expr& value, const std::vector<SelectItem>& columns = {},
                     Caller caller = {}) const;

  /// \brief FillNull, with a value for each column. All are computed from this frame's columns.
  DataFrame FillNullEach(const std::vector<std::pair<SelectItem, Expr>>& values,
                         Caller caller = {}) const;

  /// \brief Drop the rows that have a NULL in these columns, or else in the frame's.
  DataFrame DropNulls(const std::vector<SelectItem>& columns = {}, NullsIn where = NullsIn::kAny,
                      Caller caller = {}) const;

  DataFrame Drop(const std::vector<SelectItem>& columns, Caller caller = {}) const;

  /// \brief A row for each element, in place of each of these lists. They advance together, the
  /// shorter padded with NULL. A row whose lists are all empty or NULL is dropped.
  DataFrame Unnest(const std::vector<SelectItem>& columns, Caller caller = {}) const;

  /// \brief Join on any condition.
  DataFrame Join(const DataFrame& right, const Expr& condition, JoinType type = JoinType::kInner,
                 Caller caller = {}) const;

  /// \brief Join on columns that both sides have, and merge each pair as USING does.
  ///
  ///     orders.Join(customers, {"customer_id"}, JoinType::kLeft)
  DataFrame Join(const DataFrame& right, const std::vector<std::string>& keys,
                 JoinType type = JoinType::kInner, Caller caller = {}) const;
  DataFrame Join(const DataFrame& right, std::initializer_list<std::string> keys,
                 JoinType type = JoinType::kInner, Caller caller = {}) const;

  /// \brief Join on pairs of equal columns, each named among those of its own side. Both stay.
  ///
  ///     staff.JoinOn(teams, {"team_id"}, {"id"})
  DataFrame JoinOn(const DataFrame& right, const std::vector<SelectItem>& left_keys,
                   const std::vector<SelectItem>& right_keys, JoinType type = JoinType::kInner,
                   Caller caller = {}) const;

  /// \brief Join each row with the right row that is nearest in time. Neither side needs sorting.
  ///
  ///     trades.JoinAsOf(quotes, {.on = "time", .by = {"symbol"}})
  DataFrame JoinAsOf(const DataFrame& right, const AsOfOptions& options, Caller caller = {}) const;

  /// \brief Join on all names that both sides have.
  DataFrame NaturalJoin(const DataFrame& right, JoinType type = JoinType::kInner,
                        Caller caller = {}) const;

  DataFrame CrossJoin(const DataFrame& right, Caller caller = {}) const;

  ///     orders.GroupBy({"customer_id"}).Aggregate({Sum(Col("total")).As("spent")})
  GroupedFrame GroupBy(std::vector<SelectItem> keys) const;

  /// \brief Group by several sets of keys at once: each leading part of `keys`, each subset, or
  /// the sets given. A key that is not in a row's set is NULL.
  GroupedFrame Rollup(std::vector<SelectItem> keys) const;
  GroupedFrame Cube(std::vector<SelectItem> keys) const;
  GroupedFrame GroupingSets(const std::vector<std::vector<SelectItem>>& sets) const;

  /// \brief Aggregate all rows into one.
  DataFrame Aggregate(const std::vector<SelectItem>& aggregates, Caller caller = {}) const;

  DataFrame Distinct(Caller caller = {}) const;

  /// \brief Of the rows with equal keys, the one that `order` puts first.
  DataFrame DistinctOn(const std::vector<SelectItem>& keys, const std::vector<SortKey>& order = {},
                       Caller caller = {}) const;

  ///     orders.Sort({"day", Col("total").Desc()})
  DataFrame Sort(const std::vector<SortKey>& keys, Caller caller = {}) const;

  DataFrame Limit(int64_t count, int64_t offset = 0, Caller caller = {}) const;

  /// \brief So many rows, or this fraction of them, drawn at random without replacement. With a
  /// seed, the same input gives the same rows.
  DataFrame Sample(int64_t count, std::optional<int64_t> seed = {}, Caller caller = {}) const;
  DataFrame SampleFraction(double fraction, std::optional<int64_t> seed = {},
                           Caller caller = {}) const;

  /// \brief SQL's PIVOT. Unless its headings are listed, it reads the rows now to find them.
  ///
  ///     sales.Pivot({.on = {"year"}, .values = {Sum("total")}, .index = {"city"}})
  DataFrame Pivot(const PivotOptions& options, Caller caller = {}) const;

  /// \brief SQL's UNPIVOT: a row for each of some columns, with the column's name and its value.
  DataFrame Unpivot(const UnpivotOptions& options, Caller caller = {}) const;

  /// \brief SQL's set operations: columns are matched by position and take this frame's names.
  /// Those without `All` remove duplicate rows.
  DataFrame Union(const DataFrame& other, Caller caller = {}) const;
  DataFrame UnionAll(const DataFrame& other, Caller caller = {}) const;
  DataFrame Intersect(const DataFrame& other, Caller caller = {}) const;
  DataFrame IntersectAll(const DataFrame& other, Caller caller = {}) const;
  DataFrame Except(const DataFrame& other, Caller caller = {}) const;
  DataFrame ExceptAll(const DataFrame& other, Caller caller = {}) const;

  /// \brief The same, matching columns by name. A column that one side lacks is NULL in its rows.
  DataFrame UnionByName(const DataFrame& other, Caller caller = {}) const;
  DataFrame UnionAllByName(const DataFrame& other, Caller caller = {}) const;

  /// \brief A row for each column: column_name, column_type, count, null_count, min and max as
  /// text, and for numbers mean, stddev and each of these exact quantiles, named p25 for 0.25.
  DataFrame Describe(const std::vector<double>& quantiles = {}) const;

  /// \brief SQL's SUMMARIZE, which also estimates quartiles and the number of distinct values.
  DataFrame Summary() const;

  /// \brief Run the query now, and keep its rows in memory. Qualifiers and handles still hold.
  DataFrame Cache() const;

  /// \brief This frame, such that it and the frames made of it fail with `cancelled` once `stop`
  /// is requested.
  DataFrame WithStopToken(arrow::StopToken stop) const;

  /// \brief Run the query, and give the number of its rows.
  arrow::Result<int64_t> Count() const;

  /// \brief Print the first rows as a table, to standard output or to `out`. Columns that share a
  /// name are shown with their qualifiers.
  arrow::Status Show(int64_t max_rows = 20) const;
  arrow::Status Show(std::ostream& out, int64_t max_rows = 20) const;

  /// \brief Run the query. Qualifiers are dropped, so by default this fails if two columns then
  /// share a name; see `SessionOptions::duplicate_output_names`.
  arrow::Result<std::shared_ptr<arrow::Table>> Collect() const;

  /// \brief Run the query a little ahead of the reader. Dropping the reader stops it.
  ///
  /// Over CSV or JSON it waits for the first batch. Until then a guessed type can still be widened,
  /// so the reader's schema may differ from `schema()`; afterwards that fails with `wrong_guess`.
  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Stream() const;

  /// \brief Stream the rows to a function that can start over: if it returns its reader's
  /// `wrong_guess`, it is called again with a reader of wider types.
  arrow::Status ReadWith(const std::function<arrow::Status(arrow::RecordBatchReader*)>& read) const;

  /// \brief Run the query into a file, or with `partition_by` into a folder, as COPY does. After a
  /// failure the target is as it was. `WriteFile` goes by the extension.
  arrow::Status WriteFile(const std::string& path, const FileOptions& options = {}) const;
  arrow::Status WriteParquet(const std::string& path, const FileOptions& options = {}) const;
  arrow::Status WriteCsv(const std::string& path, const FileOptions& options = {}) const;
  arrow::Status WriteJson(const std::string& path, const FileOptions& options = {}) const;
  arrow::Status WriteIpc(const std::string& path, const FileOptions& options = {}) const;

  /// \brief Run the query into a table of the session, as CREATE TABLE AS and INSERT ... BY NAME
  /// do.
  arrow::Status CreateTable(std::string_view name, IfExists if_exists = IfExists::kFail) const;
  arrow::Status InsertInto(std::string_view name) const;

  /// \brief The optimized plan, as EXPLAIN shows it.
  arrow::Result<std::string> Explain() const;

  /// \brief Run the query, and show the plan with each operator's rows, time and memory.
  arrow::Result<std::string> ExplainAnalyze() const;

  /// \brief The optimized plan as a picture, in Graphviz's DOT language.
  arrow::Result<std::string> ExplainGraphviz() const;

  /// \brief A query that gives this frame's names, types and rows when this session runs it.
  ///
  /// Data that has no name in the session is written out if it is small, and otherwise fails with
  /// `not_supported`.
  arrow::Result<std::string> ToSql() const;

  /// \brief For each result column, the source columns that its values come from. Runs nothing.
  /// Columns that share a name are given with their qualifiers.
  arrow::Result<std::vector<ColumnLineage>> Lineage() const;

  /// \brief The lineage as a picture, in Graphviz's DOT language.
  arrow::Result<std::string> LineageGraphviz() const;

  /// \brief Let SQL and `SessionContext::Table` use this frame under a name, written as in SQL.
  arrow::Status CreateTempView(std::string_view name, IfExists if_exists = IfExists::kFail) const;
  arrow::Status CreateOrReplaceTempView(std::string_view name) const;

 private:
  friend struct PrivateAccess;
  explicit DataFrame(std::shared_ptr<const FrameState> state);

  std::shared_ptr<const FrameState> state_;
};

/// \brief A frame and the keys to group it by.
class [[nodiscard]] BOWSTRING_API GroupedFrame {
 public:
  /// \brief One row for each group: the keys, then the aggregates.
  DataFrame Aggregate(const std::vector<SelectItem>& aggregates, Caller caller = {}) const;

 private:
  friend class DataFrame;
  using Sets = std::vector<std::vector<size_t>>;
  GroupedFrame(DataFrame input, std::vector<SelectItem> keys, std::optional<Sets> sets);

  DataFrame input_;
  std::vector<SelectItem> keys_;
  std::optional<Sets> sets_;
};

}  // namespace bowstring
