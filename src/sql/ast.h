// The syntax tree of queries: what was written and where, with no name resolved.
//
// The parser bounds the depth of a tree, so a walk may recurse. Chains that people write at length
// (AND, OR, IN lists, joins, UNION) are flat.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast_expr.h"

namespace bowstring::ast {

struct TableRef;
using TableRefPtr = std::unique_ptr<TableRef>;

// A table, view or CTE.
struct NamedTable {
  Name name;
};

// FROM 'orders.parquet'
struct FileTable {
  std::string path;
};

// FROM generate_series(1, 3), FROM UNNEST(l), FROM read_csv('a.csv', header = true).
// Here `name = value` is a named argument too.
struct TableFunction {
  Call call;
  bool lateral = false;
  bool with_ordinality = false;
};

// FROM (SELECT ...), FROM (VALUES ...)
struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull, kCross, kSemi, kAnti };

// Every kind but kCross has exactly one of `natural`, `on` and `using_columns`.
struct Join {
  JoinKind kind = JoinKind::kInner;
  TableRefPtr right;
  bool natural = false;
  ExprPtr on;
  std::vector<Identifier> using_columns;
  Span span;  // The keywords, such as LEFT JOIN.
};

// `first JOIN b ... JOIN c ...`, joined from left to right. At least one join.
struct JoinedTable {
  TableRefPtr first;
  std::vector<Join> joins;
};

struct TableRef {
  std::variant<NamedTable, FileTable, TableFunction, DerivedTable, JoinedTable> node;
  std::optional<Identifier> alias;
  std::vector<Identifier> column_aliases;
  Span span;  // Without the alias.

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

struct SelectItem {
  ExprPtr expr;  // May be a Star, which has no alias.
  std::optional<Identifier> alias;
};

// One element of GROUP BY; the grouping sets are the cross product of the elements' sets.
struct GroupingElement {
  enum class Kind : uint8_t {
    kList,    // `a`, `(a, b)` or `()`: one set, of `exprs`
    kRollup,  // Each child is a kList.
    kCube,    // Each child is a kList.
    kSets,    // GROUPING SETS: the sets of all children, which are of any kind.
  };
  Kind kind = Kind::kList;
  ExprList exprs;
  std::vector<GroupingElement> children;
  Span span;
};

struct NamedWindow {
  Identifier name;
  WindowSpec spec;
};

struct Select {
  bool distinct = false;  // False for DISTINCT ON.
  ExprList distinct_on;
  std::vector<SelectItem> items;  // Never empty.
  std::vector<TableRefPtr> from;  // The comma-separated items.
  ExprPtr where;                  // Optional.
  std::vector<GroupingElement> group_by;
  bool group_by_all = false;
  ExprPtr having;  // Optional.
  std::vector<NamedWindow> windows;
  ExprPtr qualify;  // Optional.
};

// The parser has checked that the rows are equally long.
struct Values {
  std::vector<ExprList> rows;
};

enum class SetOperator : uint8_t { kUnion, kIntersect, kExcept };

// A chain of one operator, applied from left to right: two inputs or more.
struct SetOperation {
  SetOperator op = SetOperator::kUnion;
  bool all = false;
  bool by_name = false;
  std::vector<QueryPtr> inputs;
};

// `(SELECT ... LIMIT 5) ORDER BY x`: a query with clauses of its own, under further clauses.
// Other parentheses round a query make no node.
struct NestedQuery {
  QueryPtr query;
};

struct Cte {
  Identifier name;
  std::vector<Identifier> column_aliases;
  std::optional<bool> materialized;
  QueryPtr query;
};

struct Query {
  bool recursive = false;
  std::vector<Cte> ctes;
  std::variant<Select, Values, SetOperation, NestedQuery> body;
  std::vector<SortItem> order_by;
  // ORDER BY ALL: `order_by` has one item, whose expression is null.
  bool order_by_all = false;
  ExprPtr limit;   // Optional.
  ExprPtr offset;  // Optional.
  Span span;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&body);
  }
};

}  // namespace bowstring::ast
