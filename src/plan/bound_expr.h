// Expressions after name resolution: typed, with casts in place, and columns known by id.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "bowstring/diagnostic.h"
#include "bowstring/sql_schema.h"
#include "functions/aggregate/accumulator.h"
#include "functions/cast.h"
#include "functions/function.h"
#include "syntax/subquery_kind.h"
#include "syntax/window_frame.h"
#include "vector/compare.h"
#include "vector/value.h"

namespace bowstring {

class BoundExpr;
class PlanNode;
using ExprPtr = std::shared_ptr<const BoundExpr>;
using PlanPtr = std::shared_ptr<const PlanNode>;

// The payloads. Every child expression is in args(), so that one traversal serves them all.
namespace expr {

// Inside a subquery or the right side of a lateral join, it may be a column from outside.
struct Column {
  ColumnId id;
};

struct Literal {
  Value value;
};

struct Call {
  FunctionPtr function;
};

struct Cast {
  FunctionPtr function;
  CastMode mode = CastMode::kStrict;
};

// `s.x`: field number `index`, from 0, of the one arg, which is a struct. NULL where that is.
struct GetField {
  int index = 0;
};

// `{'x': a, 'y': b}`: an arg for each field. The fields' names are in the expression's type.
struct MakeStruct {};

// Two args of one type.
struct Comparison {
  CompareOp op;
};

// Two or more args. A row that one arg settles raises no error in another.
struct And {};
struct Or {};

struct Not {};
struct IsNull {};

// args: condition, result, condition, result, ..., otherwise.
struct Case {};

struct Coalesce {};

// args: the value, then a list of literals, all of one type.
struct InList {};

// NULL for a row where the one arg fails for its values.
struct Try {};

// A function of a list and a lambda. args: the list, for kReduce any initial value, then the
// lambda's body. See plan/lambda.h.
struct Lambda {
  enum class Kind : uint8_t { kTransform, kFilter, kReduce };
  Kind kind = Kind::kTransform;
  // Above that of every lambda that was written in the body. It depends on nothing outside, so
  // lambdas that differ only in their parameters' names are equal.
  int level = 1;

  bool operator==(const Lambda& other) const = default;
};

// Parameter number `index`, from 0, of the nearest lambda around it that has this level.
struct Parameter {
  int level = 1;
  int index = 0;

  bool operator==(const Parameter& other) const = default;
};

// args: the arguments, the FILTER if any, the ORDER BY keys.
struct Aggregate {
  FunctionPtr function;
  bool distinct = false;
  bool has_filter = false;
  std::vector<SortOrder> order;

  bool operator==(const Aggregate& other) const;
};

// args: those of `call`, the PARTITION BY keys, the ORDER BY keys, then for each bound of a RANGE
// frame that has an offset, the value of the order key at that bound (`key - 3`), in the key's
// type. A bound of another frame has an arg if its offset varies: that offset, as a BIGINT.
struct Window {
  // Its function is an aggregate or a window function.
  Aggregate call;
  bool ignore_nulls = false;
  size_t partition_count = 0;
  std::vector<SortOrder> order;
  WindowFrame frame;
};

// For kAny, args are compared by `op` with the plan's columns, which have the same types. Several
// args are a row, and then `op` is kEqual.
struct Subquery {
  SubqueryKind kind;
  PlanPtr plan;
  CompareOp op = CompareOp::kEqual;
};

}  // namespace expr

// Immutable.
class BoundExpr {
 public:
  using Alternatives =
      std::variant<expr::Column, expr::Literal, expr::Call, expr::Cast, expr::GetField,
                   expr::MakeStruct, expr::Comparison, expr::And, expr::Or, expr::Not, expr::IsNull,
                   expr::Case, expr::Coalesce, expr::InList, expr::Try, expr::Lambda,
                   expr::Parameter, expr::Aggregate, expr::Window, expr::Subquery>;

  // A type of its own, so that copying and destroying the variant are compiled once.
  struct Payload : Alternatives {
    using Alternatives::Alternatives;
    Payload(const Payload& other);
    Payload(Payload&& other) noexcept;
    ~Payload();
  };

  // `type` is canonical. Checks nothing: the args must already have the types that they need.
  static ExprPtr Make(Payload payload, std::vector<ExprPtr> args, LogicalType type, Span span = {});

  const Payload& payload() const { return payload_; }
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&payload_);
  }
  template <typename T>
  bool Is() const {
    return std::holds_alternative<T>(payload_);
  }

  const std::vector<ExprPtr>& args() const { return args_; }
  const ExprPtr& arg(size_t index) const { return args_[index]; }
  const LogicalType& type() const { return type_; }
  // Where run-time errors point. No part of the expression's identity.
  Span span() const { return span_; }

  // These cover the args too, and take constant time.
  size_t node_count() const { return node_count_; }
  size_t depth() const { return depth_; }
  uint64_t hash() const { return hash_; }
  bool can_fail() const { return can_fail_; }
  bool is_volatile() const { return is_volatile_; }
  bool has_subquery() const { return has_subquery_; }

  // Whether both are the same computation on the same columns.
  bool Equals(const BoundExpr& other) const;

  ExprPtr WithArgs(std::vector<ExprPtr> args) const;

 private:
  BoundExpr(Payload payload, std::vector<ExprPtr> args, LogicalType type, Span span);

  Payload payload_;
  std::vector<ExprPtr> args_;
  LogicalType type_;
  Span span_;
  size_t node_count_ = 1;
  size_t depth_ = 1;
  uint64_t hash_ = 0;
  bool can_fail_ = false;
  bool is_volatile_ = false;
  bool has_subquery_ = false;
};

// For hash containers keyed by what an expression computes.
struct ExprHash {
  size_t operator()(const ExprPtr& e) const { return e->hash(); }
};
struct ExprEqual {
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return a->Equals(*b); }
};

// The args of an aggregate or window call, by role. What it lacks is empty or null.
struct CallParts {
  std::span<const ExprPtr> arguments;
  ExprPtr filter;
  std::span<const ExprPtr> argument_order;
  std::span<const ExprPtr> partition_by;
  std::span<const ExprPtr> order_by;
  ExprPtr frame_start;
  ExprPtr frame_end;
};

CallParts PartsOf(const BoundExpr& call);

}  // namespace bowstring
