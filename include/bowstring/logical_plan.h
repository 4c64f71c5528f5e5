#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/export.h"
#include "bowstring/join_type.h"
#include "bowstring/sql_schema.h"

namespace bowstring {

class BoundExpr;
class LogicalPlan;
struct Relation;

/// \brief An expression of a plan: typed, with its casts in place and its columns known by id.
class BOWSTRING_API PlanExpr {
 public:
  /// New kinds go at the end.
  enum class Kind : uint8_t { kColumn, kLiteral, kCall, kAggregate, kWindow, kSubquery };

  /// What `As` tells of an expression.
  struct Column {
    /// In the schema of one of the node's inputs, or in a subquery of an enclosing node's.
    ColumnId id;
  };
  struct Literal {
    std::shared_ptr<arrow::Scalar> value;
  };
  /// For kCall, kAggregate and kWindow.
  struct Call {
    /// A function of docs/functions.md, a comparison such as "<=", or one of "and", "or", "not",
    /// "is null", "in", "case", "coalesce", "cast" and "try_cast".
    std::string name;
  };
  struct Subquery;

  Kind kind() const;

  /// \brief Nothing if the expression is of another kind.
  template <typename T>
  std::optional<T> As() const;

  std::shared_ptr<arrow::DataType> type() const;
  /// \brief A call's arguments, and after them its FILTER, ORDER BY and window keys.
  std::vector<PlanExpr> inputs() const;

  /// \brief For the engine's own use.
  explicit PlanExpr(std::shared_ptr<const BoundExpr> expr) : expr_(std::move(expr)) {}

 private:
  std::shared_ptr<const BoundExpr> expr_;
};

/// \brief A tree of relational operators in which every name is resolved. Immutable.
class BOWSTRING_API LogicalPlan {
 public:
  /// New kinds go at the end.
  enum class Kind : uint8_t {
    kScan,
    kValues,
    kFilter,
    kProject,
    kAlias,
    kJoin,
    kAggregate,
    kDistinct,
    kWindow,
    kSort,
    kLimit,
    kSetOperation,
    kUnnest,
    kWith,
    kRecursiveCte,
    kCteScan,
  };

  /// What `As` tells of a node.
  struct Scan {
    /// The table's own name, whatever its alias.
    std::string table_name;
    /// Whether running the plan would use the table up.
    bool is_stream;
  };
  struct Alias {
    std::string name;
  };
  struct Join {
    JoinType type;
  };
  struct Limit {
    std::optional<int64_t> count;
    int64_t offset;
  };
  struct Aggregate {
    /// This many of the expressions are keys, and the rest aggregates.
    size_t key_count;
  };
  struct Sort {
    struct Order {
      bool descending;
      bool nulls_first;
    };
    /// One for each expression.
    std::vector<Order> orders;
  };
  struct SetOperation {
    SetOperator op;
    bool all;
  };

  Kind kind() const;

  /// \brief Nothing if the node is of another kind.
  template <typename T>
  std::optional<T> As() const;

  /// \brief The result's columns, with their qualifiers.
  SQLSchema schema() const;
  std::vector<LogicalPlan> inputs() const;

  /// \brief The node's own expressions: a condition, sort keys, or one for each column it makes.
  std::vector<PlanExpr> expressions() const;

  /// \brief One node a line. Plans that differ only in their ids print alike.
  std::string ToString() const;

  /// \brief For the engine's own use.
  explicit LogicalPlan(Relation relation);
  const Relation& relation() const { return *relation_; }

 private:
  std::shared_ptr<const Relation> relation_;
};

struct PlanExpr::Subquery {
  LogicalPlan plan;
};

template <>
BOWSTRING_API std::optional<PlanExpr::Column> PlanExpr::As() const;
template <>
BOWSTRING_API std::optional<PlanExpr::Literal> PlanExpr::As() const;
template <>
BOWSTRING_API std::optional<PlanExpr::Call> PlanExpr::As() const;
template <>
BOWSTRING_API std::optional<PlanExpr::Subquery> PlanExpr::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Scan> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Alias> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Join> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Limit> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Aggregate> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::Sort> LogicalPlan::As() const;
template <>
BOWSTRING_API std::optional<LogicalPlan::SetOperation> LogicalPlan::As() const;

}  // namespace bowstring
