#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/sql_schema.h"

namespace bowstring {

struct Relation;

/// \brief kSemi and kAnti keep the left rows that have a match, or none, and only left columns.
enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

/// \brief A tree of relational operators in which every name is resolved. Immutable.
class LogicalPlan {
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
    std::string table_name;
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

  Kind kind() const;

  /// \brief The details of a Scan, Alias, Join or Limit; nothing if the node is of another kind.
  template <typename T>
  std::optional<T> As() const;

  /// \brief The result's columns, with their qualifiers.
  SQLSchema schema() const;
  std::vector<LogicalPlan> inputs() const;

  /// \brief One node a line. Plans that differ only in their ids print alike.
  std::string ToString() const;

  /// \brief For the engine's own use.
  explicit LogicalPlan(Relation relation);
  const Relation& relation() const { return *relation_; }

 private:
  std::shared_ptr<const Relation> relation_;
};

template <>
std::optional<LogicalPlan::Scan> LogicalPlan::As() const;
template <>
std::optional<LogicalPlan::Alias> LogicalPlan::As() const;
template <>
std::optional<LogicalPlan::Join> LogicalPlan::As() const;
template <>
std::optional<LogicalPlan::Limit> LogicalPlan::As() const;

}  // namespace bowstring
