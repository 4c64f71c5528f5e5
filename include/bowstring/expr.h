#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/scalar.h>
#include <arrow/type_fwd.h>

namespace bowstring {

namespace syntax {
struct Node;
}

class Expr;
struct SortKey;
struct Window;

/// \brief An expression whose names are not resolved yet. Immutable and cheap to copy.
///
/// A number or a string beside an operator is a literal.
///
///     (Col("o.price") * 2 > 100 && Col("c.name") != "Ada").As("wanted")
class Expr {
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
  Expr(std::string text) : Expr(Literal(arrow::MakeScalar(std::move(text)))) {}

  Kind kind() const;
  /// \brief The name, if this is a column that was given by name.
  std::optional<ColumnName> column_name() const;
  /// \brief The canonical text, which also names an unaliased result column.
  std::string ToString() const;

  Expr As(std::string name) const;
  Expr Cast(std::shared_ptr<arrow::DataType> type) const;
  Expr TryCast(std::shared_ptr<arrow::DataType> type) const;
  Expr Field(std::string name) const;
  Expr IsNull() const;
  Expr IsNotNull() const;
  Expr IsNotDistinctFrom(const Expr& other) const;
  Expr In(const std::vector<Expr>& values) const;
  Expr Between(const Expr& low, const Expr& high) const;
  Expr Like(const Expr& pattern) const;

  /// \brief For an aggregate call: over distinct values, some rows, sorted rows, or a window.
  Expr Distinct() const;
  Expr Filter(const Expr& condition) const;
  Expr OrderBy(const std::vector<SortKey>& keys) const;
  Expr Over(const Window& window) const;

  SortKey Asc() const;
  SortKey Desc() const;

  /// \brief For the engine's own use.
  explicit Expr(std::shared_ptr<const syntax::Node> node) : node_(std::move(node)) {}
  const std::shared_ptr<const syntax::Node>& node() const { return node_; }

 private:
  std::shared_ptr<const syntax::Node> node_;
};

/// \brief A column by a dotted, possibly quoted name: `t1.id`, `t."a.b"`, `address.city`.
Expr Col(std::string_view name);

/// \brief An entry of a select list. A string is a name, `*` or `t.*`, and never an expression.
struct SelectItem {
  SelectItem(Expr value) : expr(std::move(value)) {}
  SelectItem(const char* name) : SelectItem(std::string(name)) {}
  SelectItem(const std::string& name);

  Expr expr;
};

/// \brief What to sort by. NULLs come last ascending and first descending, unless told otherwise.
struct SortKey {
  SortKey(Expr value, bool is_descending = false)
      : expr(std::move(value)), descending(is_descending) {}
  SortKey(const char* name) : SortKey(Col(name)) {}
  SortKey(const std::string& name) : SortKey(Col(name)) {}

  SortKey NullsFirst() const;
  SortKey NullsLast() const;

  Expr expr;
  bool descending;
  std::optional<bool> nulls_first;
};

///     Call("rank", {}).Over({.partition_by = {"dept"}, .order_by = {Col("pay").Desc()}})
struct Window {
  /// Offsets from the current row, negative before it. Nothing means unbounded.
  struct Rows {
    std::optional<int64_t> start{};
    std::optional<int64_t> end{};
  };

  std::vector<SelectItem> partition_by{};
  std::vector<SortKey> order_by{};
  /// Without it, the frame ends at the current row's last peer.
  std::optional<Rows> rows{};
};

/// \brief Any function of docs/functions.md.
Expr Call(std::string name, const std::vector<Expr>& arguments);

/// \brief The result beside the first condition that is true.
Expr Case(const std::vector<std::pair<Expr, Expr>>& branches, const Expr& otherwise = Expr::Null());

inline Expr Count() { return Call("count", {}); }
inline Expr Count(const Expr& value) { return Call("count", {value}); }
inline Expr Sum(const Expr& value) { return Call("sum", {value}); }
inline Expr Avg(const Expr& value) { return Call("avg", {value}); }
inline Expr Min(const Expr& value) { return Call("min", {value}); }
inline Expr Max(const Expr& value) { return Call("max", {value}); }

inline Expr operator+(const Expr& a, const Expr& b) { return Call("+", {a, b}); }
inline Expr operator-(const Expr& a, const Expr& b) { return Call("-", {a, b}); }
inline Expr operator*(const Expr& a, const Expr& b) { return Call("*", {a, b}); }
inline Expr operator/(const Expr& a, const Expr& b) { return Call("/", {a, b}); }
inline Expr operator%(const Expr& a, const Expr& b) { return Call("%", {a, b}); }
inline Expr operator-(const Expr& a) { return Call("-", {a}); }
Expr operator==(const Expr& a, const Expr& b);
Expr operator!=(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator>(const Expr& a, const Expr& b);
Expr operator>=(const Expr& a, const Expr& b);
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr operator!(const Expr& a);

}  // namespace bowstring
