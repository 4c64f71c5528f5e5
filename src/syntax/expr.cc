#include "bowstring/expr.h"

#include "common/collections.h"
#include "syntax/expression.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

using syntax::Operator;

Expr Node(syntax::Node::Payload payload, const std::vector<Expr>& args = {}) {
  return Expr(
      syntax::Make(std::move(payload), Map(args, [](const Expr& arg) { return arg.node(); })));
}

Expr Failed(Status status) { return Node(syntax::Invalid{std::move(status)}); }

Expr Invalid(std::string_view message) {
  return Failed(Error(ErrorCode::kInvalidArgument, message).ToStatus());
}

Expr NameOrStar(const std::string& name) {
  if (name == "*") return Expr::Star();
  return name.ends_with(".*") ? Expr::Star(name.substr(0, name.size() - 2)) : Col(name);
}

}  // namespace

Expr Expr::Column(std::vector<std::string> parts) {
  if (parts.empty()) return Invalid("a column's name needs at least one part");
  return Node(syntax::Column{ToName(std::move(parts))});
}

Expr Col(std::string_view name) {
  const Result<Name> parts = ParseName(name);
  if (parts.ok()) return Node(syntax::Column{*parts});
  Diagnostic failure = Diagnostic::From(parts.status());
  failure.hint += "\nor if it is text, write lit(" + QuoteString(name) + ")";
  return Failed(failure.ToStatus());
}

Expr Expr::Literal(const std::shared_ptr<arrow::Scalar>& value) {
  if (value == nullptr) return Null();
  const Result<Value> converted = Guarded([&] { return ValueFromArrow(*value); });
  return converted.ok() ? Node(syntax::Literal{*converted}) : Failed(converted.status());
}

Expr Expr::Null() { return Node(syntax::Literal{}); }

Expr Expr::Star(std::string_view qualifier, const std::vector<std::string>& except) {
  const Result<Name> relation = qualifier.empty() ? Name() : ParseName(qualifier);
  const auto names = TryMap(except, ParseName);
  if (!relation.ok() || !names.ok()) return Failed(relation.status() & names.status());
  return Node(syntax::Star{*relation, *names});
}

Expr::Kind Expr::kind() const {
  if (node_->As<syntax::Column>() || node_->As<syntax::Handle>()) return Kind::kColumn;
  if (node_->As<syntax::Literal>()) return Kind::kLiteral;
  if (node_->As<syntax::Alias>()) return Kind::kAlias;
  return node_->As<syntax::Star>() ? Kind::kStar : Kind::kComputed;
}

std::optional<Expr::ColumnName> Expr::column_name() const {
  const auto* column = node_->As<syntax::Column>();
  return column != nullptr ? std::optional(ColumnName{Texts(column->name)}) : std::nullopt;
}

std::string Expr::ToString() const {
  return Guarded([&]() -> Result<std::string> { return syntax::Label(node_); })
      .ValueOr("<too deep to print>");
}

Expr Expr::As(std::string name) const {
  return Node(syntax::Alias{{std::move(name)}},
              {kind() == Kind::kAlias ? Expr(node_->args[0]) : *this});
}

Expr Expr::Cast(const ArrowType& type) const {
  return type ? Node(syntax::Cast{LogicalType::Of(type)}, {*this})
              : Invalid("the type of a cast is null");
}

Expr Expr::TryCast(const ArrowType& type) const {
  return type ? Node(syntax::Cast{LogicalType::Of(type), CastMode::kTry}, {*this}) : Cast(nullptr);
}

Expr Expr::Field(std::string name) const { return Node(syntax::Field{{std::move(name)}}, {*this}); }
Expr Expr::IsNull() const { return Node(Operator::kIsNull, {*this}); }
Expr Expr::IsNotNull() const { return !IsNull(); }
Expr Expr::IsNotDistinctFrom(const Expr& other) const {
  return Node(syntax::Comparison{CompareOp::kNotDistinct}, {*this, other});
}
Expr Expr::Between(const Expr& low, const Expr& high) const {
  return Node(Operator::kBetween, {*this, low, high});
}
Expr Expr::Like(const Expr& pattern) const { return Call("like", {*this, pattern}); }
Expr Expr::ILike(const Expr& pattern) const { return Call("ilike", {*this, pattern}); }

Expr Expr::In(const std::vector<Expr>& values) const {
  std::vector<Expr> args = {*this};
  Extend(&args, values);
  return Node(Operator::kIn, args);
}

SortKey Expr::Asc() const { return {*this, false}; }
SortKey Expr::Desc() const { return {*this, true}; }

SelectItem::SelectItem(const std::string& name) : expr(NameOrStar(name)) {}

SortKey SortKey::NullsFirst() const {
  SortKey key = *this;
  key.nulls_first = true;
  return key;
}

SortKey SortKey::NullsLast() const {
  SortKey key = *this;
  key.nulls_first = false;
  return key;
}

Expr Call(std::string name, const std::vector<Expr>& arguments) {
  return Node(syntax::Call{{std::move(name)}}, arguments);
}

Expr Lambda(std::vector<std::string> parameters, const Expr& body) {
  return Node(syntax::Lambda{ToName(std::move(parameters))}, {body});
}

Expr Case(const std::vector<std::pair<Expr, Expr>>& branches, const Expr& otherwise) {
  std::vector<Expr> args;
  for (const auto& [condition, result] : branches) Extend(&args, std::array{condition, result});
  args.push_back(otherwise);
  return branches.empty() ? otherwise : Node(Operator::kCase, args);
}

Expr Struct(const std::vector<std::pair<std::string, Expr>>& fields) {
  if (fields.empty()) return Invalid("a struct needs a field");
  return Node(
      syntax::Struct{Map(fields, [](const auto& field) { return Identifier{field.first}; })},
      Map(fields, [](const auto& field) { return field.second; }));
}

Expr operator==(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kEqual}, {a, b});
}
Expr operator!=(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kNotEqual}, {a, b});
}
Expr operator<(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kLess}, {a, b});
}
Expr operator<=(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kLessEqual}, {a, b});
}
Expr operator>(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kGreater}, {a, b});
}
Expr operator>=(const Expr& a, const Expr& b) {
  return Node(syntax::Comparison{CompareOp::kGreaterEqual}, {a, b});
}
Expr operator&&(const Expr& a, const Expr& b) { return Node(Operator::kAnd, {a, b}); }
Expr operator||(const Expr& a, const Expr& b) { return Node(Operator::kOr, {a, b}); }
Expr operator!(const Expr& a) { return Node(Operator::kNot, {a}); }

}  // namespace bowstring
