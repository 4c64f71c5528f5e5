// Expressions and select lists as they were written, in SQL or with DataFrame calls, before any
// name is resolved.
//
// Operators, and syntax that is only a function's other spelling, are Calls: `a + b` is "+"(a, b)
// and EXTRACT(year FROM d) is date_part('year', d). `x NOT IN ...` and its kin are NOT of the plain
// form.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bowstring/expr.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "syntax/subquery_kind.h"
#include "syntax/window_frame.h"
#include "vector/compare.h"
#include "vector/value.h"

namespace bowstring {
// The binder's, which a tree can carry but not look into.
class SQLField;
class SQLSchema;
struct ColumnOrigin;
struct Relation;
}  // namespace bowstring

namespace bowstring::syntax {

struct Node;
// Null only where a comment says that it is optional.
using NodePtr = std::shared_ptr<const Node>;
using NodeList = std::vector<NodePtr>;

struct SortItem {
  NodePtr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
  // False if it is written with neither ASC nor DESC.
  bool has_direction = true;
  // For SQL that is written back: its text has all of its order, so that no setting changes it.
  bool is_spelled_out = false;

  // The session's settings decide what it leaves open.
  SortOrder order(const BindContext& context) const;
};

// Such as " ASC NULLS LAST".
std::string SpelledOut(const SortOrder& order);

std::vector<SortItem> SortItems(const std::vector<SortKey>& keys);

struct Frame {
  // Its offsets are not filled in yet.
  WindowFrame shape;
  NodePtr start_offset;  // Optional.
  NodePtr end_offset;    // Optional.
};

// What follows OVER, or AS in a WINDOW clause. `OVER w` has only a base.
struct WindowSpec {
  std::optional<Identifier> base;
  NodeList partition_by;
  std::vector<SortItem> order_by;
  std::optional<Frame> frame;
};

// A column, with any qualifier and struct fields.
struct Column {
  Name name;
  // For `#2`: its place among the columns of the FROM, from 1. Then the name is only a label.
  std::optional<size_t> position{};
};

// df["id"]
struct Handle {
  std::shared_ptr<const ColumnOrigin> origin;
  std::string name;
};

// A column that has been found already, such as one of a star's.
struct Resolved {
  std::shared_ptr<const SQLField> field;
  std::string name;
};

struct Literal {
  Value value;
};

// $name, or a number from "1" for $1 and for each ? in turn.
struct Parameter {
  std::string name;
};

enum class Operator : uint8_t {
  kAnd,  // Of any number of args, as is kOr. See TermsOf.
  kOr,
  kNot,
  kIsNull,
  kIsTrue,
  kIsFalse,
  kBetween,
  kIn,          // args: the value, then the list.
  kCase,        // args: condition, result, ..., otherwise.
  kSimpleCase,  // args: the value, then as for kCase.
  kRow,
};

struct Comparison {
  CompareOp op;
};

// A scalar, aggregate or window function; also COALESCE, NULLIF, GROUPING and UNNEST.
struct Call {
  Identifier name;
  // Empty, or one for each arg: `name := value`; no text if positional.
  Name argument_names;
  bool distinct = false;
  bool ignore_nulls = false;
  std::vector<SortItem> order_by;
  NodePtr filter;  // Optional.
  std::optional<WindowSpec> over;
  // Written without brackets, as current_date may be.
  bool is_bare = false;
  bool is_chained = false;

  // Whether it has anything that only an aggregate or a window function takes.
  bool has_modifiers() const {
    return distinct || ignore_nulls || !order_by.empty() || filter || over;
  }
};

struct Cast {
  LogicalType type;
  CastMode mode = CastMode::kStrict;
  // Written `arg COLLATE name`.
  bool is_collate = false;
};

// A field of something that is not a plain name: (a).b, f(x).b.
struct Field {
  Identifier name;
};

// {'a': 1, b: 2}
struct Struct {
  Name names;
};

// A query in SQL, which only the SQL planner can look into, or a DataFrame.
struct Query {
  // Its tokens, evenly spaced, for labels.
  std::string text;
  // Null for SQL.
  std::function<Result<Relation>()> frame;
};

// For kAny, the one arg is compared with the query's rows. ALL is NOT ANY of the negated `op`.
struct Subquery {
  SubqueryKind kind;
  std::shared_ptr<const Query> query;
  CompareOp op = CompareOp::kEqual;
  // ARRAY(query), which is of kScalar.
  bool is_list = false;
};

// `lambda x, i: arg` or `(x, i) -> arg`, as the argument of a function that takes one.
struct Lambda {
  Name parameters;
};

// `*` or `t.*`. Its args are the Aliases after REPLACE. Inside an expression, `t.*` is the row.
struct Star {
  Name qualifier;
  std::vector<Name> except;
  // All of it but REPLACE and RENAME. Empty for the star that `FROM t` implies.
  Span head;
  std::vector<std::pair<Name, Identifier>> renames;
};

// What a DataFrame's Selector chooses by.
struct ColumnChooser {
  // Whether each of the columns is chosen.
  using Choose = std::function<Result<std::vector<bool>>(const SQLSchema&, const BindContext&)>;

  std::string text;
  Choose choose;
};

// COLUMNS(...) or `* LIKE ...`. args: a Star, then optionally what chooses among its columns: a
// regular expression, a list of names or a Lambda.
struct Columns {
  // Null for SQL.
  std::shared_ptr<const ColumnChooser> chooser;
};

// `*COLUMNS(...)` or UNPACK(arg), where the arg holds a Columns.
struct Unpack {};

// `arg AS name`, as a whole select item.
struct Alias {
  Identifier name;
  // The column whose place in a relation it takes, or null.
  std::shared_ptr<const SQLField> replaces;
};

// A DataFrame expression that could not be made. Using it fails.
struct Invalid {
  Status status;
};

struct Node {
  using Alternatives =
      std::variant<Column, Handle, Resolved, Literal, Parameter, Operator, Comparison, Call, Cast,
                   Field, Struct, Subquery, Lambda, Star, Columns, Unpack, Alias, Invalid>;

  // A type of its own, so that copying and destroying the variant are compiled once.
  struct Payload : Alternatives {
    using Alternatives::Alternatives;
    Payload(const Payload& other);
    Payload(Payload&& other) noexcept;
    ~Payload();
  };

  Payload payload;
  NodeList args;
  Span span;
  // Its levels of nesting, and its nodes, with a shared one counted for each use.
  size_t depth = 1;
  size_t size = 1;
  // Whether it is or holds a Columns or an Unpack, outside of subqueries.
  bool has_columns = false;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&payload);
  }
  bool Is(Operator op) const { return As<Operator>() != nullptr && *As<Operator>() == op; }
};

// Gives an Invalid node in place of one that is too deep or too large.
NodePtr Make(Node::Payload payload, NodeList args = {}, Span span = {});

// The node with each arg replaced, and each expression in the clauses of a call.
NodePtr MapParts(const NodePtr& node, const std::function<NodePtr(const NodePtr&)>& map);

// Chains are deep trees but no nesting, so walks take them in a loop, through these.

// The terms of an AND or an OR, with those of any arg that is the same operator.
NodeList TermsOf(const Node& connective);

// Whether it is `a + b`, `a || b` or the like.
bool IsInfix(const Node& node);

// For `a + b - c`, the nodes of + and then of -. The first one's first arg is no infix operator.
std::vector<const Node*> LinksOf(const Node& infix);

// The canonical text, which names a result column that has no alias.
std::string Label(const NodePtr& node);

// One element of GROUP BY; the grouping sets are the cross product of the elements' sets.
struct GroupingElement {
  enum class Kind : uint8_t {
    kList,    // `a`, `(a, b)` or `()`: one set, of `exprs`
    kRollup,  // Each child is a kList.
    kCube,    // Each child is a kList.
    kSets,    // GROUPING SETS: the sets of all children, which are of any kind.
  };
  Kind kind = Kind::kList;
  NodeList exprs;
  std::vector<GroupingElement> children;
};

struct OrderBy {
  std::vector<SortItem> items;
  // ORDER BY ALL: there is one item, whose expression is null.
  bool all = false;
};

// The clauses of a SELECT that see the columns of its FROM. Single nodes are optional.
struct Select {
  bool distinct = false;  // False for DISTINCT ON.
  NodeList distinct_on;
  NodeList items;
  // For SQL: one for each item, with any brackets round it; for `FROM t`, that clause.
  std::vector<Span> item_spans;
  NodePtr where;
  std::vector<GroupingElement> group_by;
  bool group_by_all = false;
  NodePtr having;
  std::vector<std::pair<Identifier, WindowSpec>> windows;
  NodePtr qualify;
  // Whether an integer as a key stands for a select item.
  bool has_ordinals = true;
};

}  // namespace bowstring::syntax
