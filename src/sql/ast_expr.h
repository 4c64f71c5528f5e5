// The syntax tree of expressions. Include "sql/ast.h", which completes it.
//
// Syntax that is only a function's other spelling arrives as a Call, marked `special_syntax`:
//
//   EXTRACT(year FROM d)               date_part('year', d)
//   SUBSTRING(s FROM a FOR b)          substring(s, a, b)
//   POSITION(a IN s)                   strpos(s, a)
//   TRIM(LEADING c FROM s)             ltrim(s, c), and likewise rtrim and trim
//   OVERLAY(s PLACING r FROM a FOR b)  overlay(s, r, a, b)
//   t AT TIME ZONE z                   timezone(z, t)
//   l[i]    l[a:b]                     list_extract(l, i)    list_slice(l, a, b)
//   [a, b]    ARRAY[a, b]              list_value(a, b)
//   s ~ p    s SIMILAR TO p            regexp_matches(s, p)    regexp_full_match(s, p)
//   a ^ b    a ** b                    power(a, b)
//   CURRENT_DATE, CURRENT_TIMESTAMP    current_date(), now()
//   INTERVAL (n) DAY                   to_days(n)
//
// DATE '2020-01-31' and INTERVAL '90' DAY arrive as a Cast of a string ('90 day').
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <arrow/type_fwd.h>

#include "bowstring/diagnostic.h"

namespace bowstring::ast {

struct Expr;
struct Query;
// Null where the comment on a member says that it is optional.
using ExprPtr = std::unique_ptr<Expr>;
using QueryPtr = std::unique_ptr<Query>;
using ExprList = std::vector<ExprPtr>;

// One part of a name, without its quotes.
struct Identifier {
  std::string text;
  Span span;
};

// A dotted name, such as s.t."two words". Never empty, unless its comment says so.
using Name = std::vector<Identifier>;

inline std::vector<std::string> Texts(const std::vector<Identifier>& identifiers) {
  std::vector<std::string> texts;
  texts.reserve(identifiers.size());
  for (const Identifier& identifier : identifiers) texts.push_back(identifier.text);
  return texts;
}

inline Span SpanOf(const Name& name) { return {name.front().span.begin, name.back().span.end}; }

struct SortItem {
  ExprPtr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
};

enum class FrameUnit : uint8_t { kRows, kRange, kGroups };
enum class FrameExclusion : uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };
  Kind kind = Kind::kCurrentRow;
  ExprPtr offset;  // For kPreceding and kFollowing.
};

// The parser has checked that `start` is of no later kind than `end`.
struct Frame {
  FrameUnit unit = FrameUnit::kRange;
  FrameBound start;
  FrameBound end;
  FrameExclusion exclusion = FrameExclusion::kNoOthers;
  Span span;
};

// What follows OVER, or AS in a WINDOW clause. `OVER w` has only a base.
struct WindowSpec {
  std::optional<Identifier> base;
  ExprList partition_by;
  std::vector<SortItem> order_by;
  std::optional<Frame> frame;
  Span span;
};

// A column, with any qualifier and struct fields.
struct ColumnRef {
  Name name;
};

struct Literal {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,  // "true" or "false"
    kInteger,  // 12, -12: digits, of any length
    kDecimal,  // 1.5, -.5, 1.
    kFloat,    // 1e5
    kString,   // the value, with escapes resolved
    kBinary,   // X'00ff': the bytes
  };
  Kind kind = Kind::kNull;
  std::string text;
};

// $name, or a number from "1" for $1 and for each ? in turn.
struct Parameter {
  std::string name;
};

enum class UnaryOp : uint8_t { kNot, kNegate, kPlus, kBitNot };

struct Unary {
  UnaryOp op;
  ExprPtr operand;
};

enum class BinaryOp : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kIntegerDivide,  // `//` and DIV
  kModulo,
  kConcat,
  kBitAnd,
  kBitOr,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kIsDistinctFrom,
  kIsNotDistinctFrom,  // Also <=>.
};

struct Binary {
  BinaryOp op;
  ExprPtr left;
  ExprPtr right;
};

// A whole chain of AND, or of OR: two operands or more.
struct Logical {
  bool is_and = true;
  ExprList operands;
};

// IS [NOT] NULL, TRUE or FALSE. IS UNKNOWN is kNull.
struct Is {
  enum class Test : uint8_t { kNull, kTrue, kFalse };
  Test test = Test::kNull;
  bool negated = false;
  ExprPtr operand;
};

struct Between {
  bool negated = false;
  ExprPtr operand;
  ExprPtr low;
  ExprPtr high;
};

struct Like {
  bool negated = false;
  bool ignore_case = false;
  ExprPtr operand;
  ExprPtr pattern;
  ExprPtr escape;  // Optional.
};

struct InList {
  bool negated = false;
  ExprPtr operand;
  ExprList items;
};

struct Case {
  struct When {
    ExprPtr condition;  // The value to match, if there is an operand.
    ExprPtr result;
  };
  ExprPtr operand;  // Optional.
  std::vector<When> whens;
  ExprPtr otherwise;  // Optional.
};

struct Cast {
  ExprPtr operand;
  std::shared_ptr<arrow::DataType> type;
  bool is_try = false;
};

// A scalar, aggregate or window function; also COALESCE, NULLIF, GROUPING and UNNEST.
struct Call {
  Identifier name;
  ExprList arguments;
  // Empty, or one for each argument: `name := value` or `name => value`; no text if positional.
  std::vector<Identifier> argument_names;
  bool star = false;  // count(*)
  bool distinct = false;
  bool ignore_nulls = false;
  bool special_syntax = false;
  // `f(x ORDER BY k)`, or, if `within_group`, `f(x) WITHIN GROUP (ORDER BY k)`.
  std::vector<SortItem> order_by;
  bool within_group = false;
  ExprPtr filter;                    // Optional.
  std::unique_ptr<WindowSpec> over;  // Optional.
};

// A field of something that is not a plain name: (a).b, f(x).b, l[1].b, s['b'].
struct FieldAccess {
  ExprPtr operand;
  Identifier field;
};

// {'a': 1, b: 2}
struct StructLiteral {
  std::vector<Identifier> names;
  ExprList values;
};

// (a, b) or ROW(a). Plain parentheses make no node.
struct Row {
  ExprList items;
};

struct Subquery {
  enum class Kind : uint8_t {
    kScalar,  // (SELECT ...)
    kExists,  // EXISTS (SELECT ...)
    kIn,      // operand [NOT] IN (SELECT ...)
    kAny,     // operand comparison ANY (SELECT ...)
    kAll,     // operand comparison ALL (SELECT ...)
  };
  Kind kind = Kind::kScalar;
  QueryPtr query;
  ExprPtr operand;  // For kIn, kAny and kAll; may be a Row.
  BinaryOp comparison = BinaryOp::kEqual;
  bool negated = false;  // For kIn.
};

// `*` or `t.*`. Only a whole select item is ever a Star.
struct Star {
  struct Replacement {
    ExprPtr value;
    Identifier name;
  };
  Name qualifier;  // Empty for a bare star.
  std::vector<Name> except;
  std::vector<Replacement> replace;
};

struct Expr {
  std::variant<ColumnRef, Literal, Parameter, Unary, Binary, Logical, Is, Between, Like, InList,
               Case, Cast, Call, FieldAccess, StructLiteral, Row, Subquery, Star>
      node;
  Span span;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

}  // namespace bowstring::ast
