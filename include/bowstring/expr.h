#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/scalar.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"

namespace bowstring {

namespace syntax {
struct Node;
}

class DataFrame;
class Expr;
struct SortKey;
struct Window;

/// \brief An expression whose names are not resolved yet. Immutable and cheap to copy.
///
/// A number or a string beside an operator is a literal.
///
///     (Col("o.price") * 2 > 100 && Col("c.name") != "Ada").As("wanted")
class BOWSTRING_API Expr {
 public:
  enum class Kind : uint8_t { kColumn, kLiteral, kAlias, kStar, kComputed };

  /// \brief A reference as the parts that were written: `{"t1", "id"}`.
  struct ColumnName {
    std::vector<std::string> parts;
  };

  /// \brief A column by its name's parts, which are taken verbatim.
  static Expr Column(std::vector<std::string> parts);
  static Expr Literal(const std::shared_ptr<arrow::Scalar>& value);
  static Expr Null();
  /// \brief `*`, or with a dotted qualifier `t.*`, without the columns that `except` names.
  static Expr Star(std::string_view qualifier = "", const std::vector<std::string>& except = {});

  template <typename T>
    requires std::is_arithmetic_v<T>
  Expr(T value) : Expr(Literal(arrow::MakeScalar(value))) {}
  Expr(const char* text) : Expr(std::string(text)) {}
  Expr(std::nullptr_t) = delete;
  Expr(std::string text) : Expr(Literal(arrow::MakeScalar(std::move(text)))) {}

  Kind kind() const;
  /// \brief The name, if this is a column that was given by name.
  std::optional<ColumnName> column_name() const;
  /// \brief The canonical text, which also names an unaliased result column.
  std::string ToString() const;

  Expr As(std::string name) const;
  Expr Cast(const std::shared_ptr<arrow::DataType>& type) const;
  Expr TryCast(const std::shared_ptr<arrow::DataType>& type) const;
  /// \brief To a type as SQL writes it, such as "DECIMAL(9, 2)" or a name from CREATE TYPE.
  Expr CastTo(std::string_view sql_type) const;
  Expr TryCastTo(std::string_view sql_type) const;
  Expr Field(std::string name) const;
  Expr IsNull() const;
  Expr IsNotNull() const;
  Expr IsNotDistinctFrom(const Expr& other) const;
  Expr In(const std::vector<Expr>& values) const;
  /// \brief Whether the value is among the rows of a frame of one column.
  Expr InSubquery(const DataFrame& rows) const;
  Expr Between(const Expr& low, const Expr& high) const;
  Expr Like(const Expr& pattern) const;
  Expr ILike(const Expr& pattern) const;

  /// \brief For an aggregate call: over distinct values, some rows, sorted rows, or a window.
  Expr Distinct() const;
  Expr Filter(const Expr& condition) const;
  Expr OrderBy(const std::vector<SortKey>& keys) const;
  Expr Over(const Window& window) const;
  /// \brief For lag, lead, first_value, last_value and nth_value.
  Expr IgnoreNulls() const;

  SortKey Asc() const;
  SortKey Desc() const;

  /// \brief For the engine's own use.
  explicit Expr(std::shared_ptr<const syntax::Node> node) : node_(std::move(node)) {}
  const std::shared_ptr<const syntax::Node>& node() const { return node_; }

 private:
  std::shared_ptr<const syntax::Node> node_;
};

/// \brief A column by a dotted, possibly quoted name: `t1.id`, `t."a.b"`, `address.city`.
BOWSTRING_API Expr Col(std::string_view name);

/// \brief An item of a select list, written in SQL. Its subqueries see the session's tables.
///
///     orders.Filter(SqlExpr("total > (SELECT avg(total) FROM orders)"))
BOWSTRING_API Expr SqlExpr(std::string_view sql);

/// \brief An entry of a select list. A string is a name, `*` or `t.*`, and never an expression.
struct BOWSTRING_API SelectItem {
  SelectItem(Expr value) : expr(std::move(value)) {}
  SelectItem(const char* name) : SelectItem(std::string(name)) {}
  SelectItem(const std::string& name);

  Expr expr;
};

/// \brief What to sort by. The settings `default_order` and `default_null_order` decide what it
/// leaves open: as a rule it is ascending, and NULLs come last ascending and first descending.
struct BOWSTRING_API SortKey {
  SortKey(Expr value) : expr(std::move(value)) {}
  SortKey(Expr value, bool is_descending)
      : expr(std::move(value)), descending(is_descending), has_direction(true) {}
  SortKey(const char* name) : SortKey(Col(name)) {}
  SortKey(const std::string& name) : SortKey(Col(name)) {}

  SortKey NullsFirst() const;
  SortKey NullsLast() const;

  Expr expr;
  bool descending = false;
  std::optional<bool> nulls_first;
  /// Whether the key is ascending whatever `default_order` says, unless it is `descending`.
  bool has_direction = false;
};

///     Call("rank", {}).Over({.partition_by = {"dept"}, .order_by = {Col("pay").Desc()}})
struct Window {
  /// Offsets from the current row, negative before it. Nothing means unbounded.
  struct Frame {
    enum class Unit : uint8_t { kRows, kRange, kGroups };

    /// Constants: integers, or for kRange any numbers or intervals.
    std::optional<Expr> start{};
    std::optional<Expr> end{};
    Unit unit = Unit::kRows;
  };

  std::vector<SelectItem> partition_by{};
  std::vector<SortKey> order_by{};
  /// Without it, the frame ends at the current row's last peer.
  std::optional<Frame> frame{};
};

/// \brief Any function of docs/functions.md, or one that the session has been given.
BOWSTRING_API Expr Call(std::string name, const std::vector<Expr>& arguments);

/// \brief The argument of `list_transform` and its kin. In `body`, a parameter is a column's name.
///
///     Call("list_filter", {Col("scores"), Lambda({"x"}, Col("x") > 0)})
BOWSTRING_API Expr Lambda(std::vector<std::string> parameters, const Expr& body);

/// \brief The result beside the first condition that is true.
BOWSTRING_API Expr Case(const std::vector<std::pair<Expr, Expr>>& branches,
                        const Expr& otherwise = Expr::Null());

/// \brief A struct of named fields.
BOWSTRING_API Expr Struct(const std::vector<std::pair<std::string, Expr>>& fields);

/// \brief The common aggregates. Here a string is a name.
inline Expr Count() { return Call("count", {}); }
inline Expr Count(const SelectItem& value) { return Call("count", {value.expr}); }
inline Expr Sum(const SelectItem& value) { return Call("sum", {value.expr}); }
inline Expr Avg(const SelectItem& value) { return Call("avg", {value.expr}); }
inline Expr Min(const SelectItem& value) { return Call("min", {value.expr}); }
inline Expr Max(const SelectItem& value) { return Call("max", {value.expr}); }

inline Expr operator+(const Expr& a, const Expr& b) { return Call("+", {a, b}); }
inline Expr operator-(const Expr& a, const Expr& b) { return Call("-", {a, b}); }
inline Expr operator*(const Expr& a, const Expr& b) { return Call("*", {a, b}); }
inline Expr operator/(const Expr& a, const Expr& b) { return Call("/", {a, b}); }
inline Expr operator%(const Expr& a, const Expr& b) { return Call("%", {a, b}); }
inline Expr operator-(const Expr& a) { return Call("-", {a}); }
BOWSTRING_API Expr operator==(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator!=(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator<(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator<=(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator>(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator>=(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator&&(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator||(const Expr& a, const Expr& b);
BOWSTRING_API Expr operator!(const Expr& a);

}  // namespace bowstring
