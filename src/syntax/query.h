// The syntax tree of queries: what was written and where, with no name resolved.
//
// Queries and tables are made by MakeTreeNode, and a walk calls CheckStackDepth. Chains that people
// write at length (AND, OR, IN lists, joins, UNION) are flat.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bowstring/join_type.h"
#include "syntax/expression.h"
#include "syntax/table_operators.h"

namespace bowstring::ast {

using syntax::NodeList;
using syntax::NodePtr;

struct Query;
using QueryPtr = std::shared_ptr<const Query>;
struct TableRef;
using TableRefPtr = std::shared_ptr<TableRef>;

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
  NodePtr call;
  bool with_ordinality = false;
};

// FROM (SELECT ...), FROM (VALUES ...), FROM t PIVOT (...)
struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

// How a join on names was written in SQL.
struct JoinText {
  // From NATURAL up to the next word, or empty.
  Span natural;
  // USING and its list, or for a natural join the empty span after the right side.
  Span keys;
};

// Which of the pairs of rows that satisfy a join's condition match.
enum class JoinPairing : uint8_t {
  kAll,
  kAsOf,        // For each left row, the nearest.
  kPositional,  // The nth row with the nth. There is no condition, and the type is kFull.
};

// A cross join has none of `natural`, `on` and `using_columns`.
struct Join {
  JoinType type = JoinType::kInner;
  TableRefPtr right;
  bool natural = false;
  NodePtr on;
  std::vector<Identifier> using_columns;
  Span span;  // The keywords, such as LEFT JOIN.
  JoinText text;
  JoinPairing pairing = JoinPairing::kAll;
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
  Span span;        // Without the alias.
  Span alias_span;  // With the column aliases.
  // As in `COPY t TO`, where it can have no alias.
  bool stands_for_query = false;
  std::optional<syntax::Sample> sample{};

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

struct Select {
  syntax::Select clauses;
  std::vector<TableRefPtr> from;  // The comma-separated items.
  // USING SAMPLE, which applies to the rows of `from`.
  std::optional<syntax::Sample> sample{};
};

struct Pivot {
  std::vector<TableRefPtr> from;  // Just one.
  syntax::Pivot clauses{};
};

struct Unpivot {
  std::vector<TableRefPtr> from;  // Just one.
  syntax::Unpivot clauses{};
};

// DESCRIBE, or with statistics SUMMARIZE. `DESCRIBE t` arrives as DESCRIBE SELECT * FROM t.
struct Description {
  QueryPtr query;
  bool has_statistics = false;
};

struct Values {
  std::vector<NodeList> rows;
};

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
  QueryPtr query;
  // USING KEY
  std::vector<Identifier> keys{};
};

enum class LimitKind : uint8_t { kRows, kPercent, kWithTies };

struct Query : syntax::Query {
  bool recursive = false;
  std::vector<Cte> ctes;
  std::variant<Select, Values, SetOperation, NestedQuery, Pivot, Unpivot, Description> body;
  syntax::OrderBy order_by;
  NodePtr limit;   // Optional.
  NodePtr offset;  // Optional.
  LimitKind limit_kind = LimitKind::kRows;
  Span span;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&body);
  }
};

}  // namespace bowstring::ast
