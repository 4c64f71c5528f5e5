// One SELECT or set operation, still with ids where the text will have names.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plan/expr_util.h"
#include "sql/printer/printer.h"

namespace bowstring::printer {

struct QueryBlock;
using BlockPtr = std::shared_ptr<const QueryBlock>;

struct Cte {
  std::string name;
  std::vector<SQLField> fields;
  BlockPtr query;
  // For a recursive one, what follows UNION.
  BlockPtr step;
  bool all = true;
};

// A relation in FROM.
struct Source {
  std::variant<TableSql, const Cte*, BlockPtr, plan::Values, plan::Unnest> content;
  // Their names are wishes: some may be empty, or alike.
  std::vector<SQLField> fields;
  // A wish too, if not empty. The user's own alias is written even where nothing needs it.
  std::string name;
  bool is_users_alias = false;
  // Not empty if it is lateral.
  ColumnSet outer_columns;
};

struct Join;

// A tree of joins, flat along its left side.
struct From {
  Source first;
  std::vector<Join> joins;
};

struct Join {
  plan::Join::Kind kind;
  From right;
  // Null means true.
  ExprPtr condition;
};

struct Grouping {
  std::vector<ExprPtr> keys;
  // As in plan::Aggregate.
  std::vector<std::vector<size_t>> sets;
};

// Its expressions are over the columns of its FROM and of enclosing queries. Aggregates, windows,
// and calls of "grouping" and "unnest" stand inside them, as they do in SQL.
struct QueryBlock {
  // How far along SQL's order of evaluation it has come. A step that SQL would take earlier needs
  // a block of its own.
  enum class Stage : uint8_t {
    kFrom,
    kGrouped,
    kWindowed,
    kQualified,
    kUnnested,
    kDistinct,
    kCombined,
  };

  Stage stage = Stage::kFrom;
  // Each may read those before it.
  std::vector<const Cte*> ctes;
  // Their fields are the plan's.
  std::vector<Computed> items;

  std::optional<From> from;
  ColumnSet own_columns;
  std::vector<ExprPtr> where;
  std::optional<Grouping> grouping;
  std::vector<ExprPtr> having;
  std::vector<ExprPtr> qualify;

  // In place of those, at kCombined. Then each item is just a column, and stands for a position.
  std::vector<BlockPtr> branches;
  SetOperator op = SetOperator::kUnion;
  bool all = true;

  std::vector<OrderKey> order;
  std::optional<plan::Limit> limit;

  // Of the subqueries in its FROM.
  size_t depth = 0;

  bool is_ordered_or_limited() const { return !order.empty() || limit; }
};

}  // namespace bowstring::printer
