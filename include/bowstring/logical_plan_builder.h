#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowstring/expr.h"
#include "bowstring/logical_plan.h"

namespace bowstring {

/// \brief Builds a plan step by step, and resolves each step's names at once, by the same code as
/// SQL. Immutable. It keeps its first failure, which `Build` gives back.
///
/// DataFrame has the same steps and a session, and documents them.
///
///     auto t1 = LogicalPlanBuilder(left).Alias("t1"), t2 = LogicalPlanBuilder(right).Alias("t2");
///     ARROW_ASSIGN_OR_RAISE(LogicalPlan plan,
///         t1.Join(t2, Col("t1.id") == Col("t2.id")).Project({"t1.id", "t2.name"}).Build());
///     ctx.FromPlan(plan).Collect();
class [[nodiscard]] BOWSTRING_API LogicalPlanBuilder {
 public:
  /// \brief Its steps know the built-in functions, and read zoned timestamps in UTC.
  explicit LogicalPlanBuilder(const arrow::Result<LogicalPlan>& plan);

  /// \brief Rows of constants, in columns `col0`, `col1` and so on.
  static LogicalPlanBuilder Values(const std::vector<std::vector<Expr>>& rows);

  const arrow::Result<LogicalPlan>& Build() const { return plan_; }

  /// \brief The one column that a qualified or unqualified name, or a handle, refers to.
  arrow::Result<SQLField> Resolve(const SelectItem& column) const;

  /// \brief A reference to the column of this name, which is not split at dots, that holds
  /// through later steps.
  Expr Handle(std::string_view name) const;

  /// \brief A column of this plan, for use in the steps of a subquery of it.
  Expr Outer(const SelectItem& column) const;

  LogicalPlanBuilder Alias(std::string alias, std::vector<std::string> column_names = {}) const;
  LogicalPlanBuilder Project(const std::vector<SelectItem>& items) const;
  LogicalPlanBuilder Filter(const Expr& condition) const;
  LogicalPlanBuilder WithColumn(std::string_view name, const Expr& value) const;
  LogicalPlanBuilder Rename(const SelectItem& column, std::string new_name) const;
  LogicalPlanBuilder Drop(const std::vector<SelectItem>& columns) const;
  LogicalPlanBuilder Join(const LogicalPlanBuilder& right, const Expr& condition,
                          JoinType type = JoinType::kInner) const;
  LogicalPlanBuilder JoinUsing(const LogicalPlanBuilder& right,
                               const std::vector<std::string>& keys,
                               JoinType type = JoinType::kInner) const;
  LogicalPlanBuilder NaturalJoin(const LogicalPlanBuilder& right,
                                 JoinType type = JoinType::kInner) const;
  LogicalPlanBuilder CrossJoin(const LogicalPlanBuilder& right) const;
  LogicalPlanBuilder Aggregate(const std::vector<SelectItem>& keys,
                               const std::vector<SelectItem>& aggregates) const;
  /// \brief Each of `sets` holds positions in `keys`.
  LogicalPlanBuilder Aggregate(const std::vector<SelectItem>& keys,
                               const std::vector<std::vector<size_t>>& sets,
                               const std::vector<SelectItem>& aggregates) const;
  LogicalPlanBuilder Unnest(const std::vector<SelectItem>& columns) const;
  LogicalPlanBuilder Distinct() const;
  LogicalPlanBuilder DistinctOn(const std::vector<SelectItem>& keys,
                                const std::vector<SortKey>& order = {}) const;
  LogicalPlanBuilder Sort(const std::vector<SortKey>& keys) const;
  LogicalPlanBuilder Limit(std::optional<int64_t> count, int64_t offset = 0) const;
  LogicalPlanBuilder Combine(SetOperator op, const LogicalPlanBuilder& other, bool all,
                             bool by_name = false) const;

 private:
  arrow::Result<LogicalPlan> plan_;
};

}  // namespace bowstring
