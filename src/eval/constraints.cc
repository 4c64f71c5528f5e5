#include "eval/constraints.h"

#include "common/collections.h"
#include "plan/expr_util.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// The least range that holds both.
void Widen(ColumnConstraint* range, const ColumnConstraint& other) {
  const auto less = [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; };
  range->min = range->min && other.min ? std::optional(std::min(*range->min, *other.min, less))
                                       : std::nullopt;
  range->max = range->max && other.max ? std::optional(std::max(*range->max, *other.max, less))
                                       : std::nullopt;
  if (range->one_of.empty() || other.one_of.empty())
    range->one_of.clear();
  else
    Extend(&range->one_of, other.one_of);
}

// Those of the first branch on columns that every branch constrains, widened to suit them all.
std::vector<ColumnConstraint> ConstraintsOfAny(const ExprPtr& alternatives,
                                               const SQLSchema& input) {
  std::vector<ColumnConstraint> common = ConstraintsOf(alternatives->arg(0), input);
  for (const ExprPtr& branch : std::span(alternatives->args()).subspan(1)) {
    const std::vector<ColumnConstraint> own = ConstraintsOf(branch, input);
    std::vector<ColumnConstraint> kept;
    for (ColumnConstraint& constraint : common) {
      const auto other = std::ranges::find(own, constraint.column, &ColumnConstraint::column);
      if (other != own.end()) Widen(&kept.emplace_back(std::move(constraint)), *other);
    }
    common = std::move(kept);
  }
  return common;
}

// What every value starts with that passes `column LIKE 'pattern'`.
std::string LikePrefix(const ExprPtr& term) {
  const auto* call = term->As<expr::Call>();
  if (call == nullptr || call->function->id != FunctionId::kLike || term->args().size() != 2 ||
      !term->arg(0)->Is<expr::Column>())
    return "";
  const Value* pattern = LiteralOf(term->arg(1));
  if (pattern == nullptr || pattern->is_null()) return "";
  return std::string(pattern->text().substr(0, pattern->text().find_first_of("%_\\")));
}

}  // namespace

std::optional<ColumnComparison> AsColumnComparison(const ExprPtr& term) {
  const auto* comparison = term->As<expr::Comparison>();
  for (size_t side = 0; comparison != nullptr && side < 2; ++side) {
    const auto* column = term->arg(side)->As<expr::Column>();
    const Value* value = LiteralOf(term->arg(1 - side));
    if (column == nullptr || value == nullptr || value->is_null()) continue;
    return ColumnComparison{column->id, side == 0 ? comparison->op : Mirrored(comparison->op),
                            *value};
  }
  return std::nullopt;
}

std::vector<ColumnConstraint> ConstraintsOf(const ExprPtr& predicate, const SQLSchema& input) {
  CheckStackDepth();
  using enum CompareOp;
  std::vector<ColumnConstraint> constraints;
  for (const ExprPtr& term : Conjuncts(predicate)) {
    ColumnConstraint constraint;
    if (const auto comparison = AsColumnComparison(term)) {
      const CompareOp op = comparison->op;
      if (op == kNotEqual || op == kDistinct) continue;
      constraint.column = input.IndexOf(comparison->column);
      if (op != kLess && op != kLessEqual) constraint.min = comparison->value;
      if (op != kGreater && op != kGreaterEqual) constraint.max = comparison->value;
      if (constraint.min && constraint.max) constraint.one_of = {comparison->value};
    } else if (term->Is<expr::InList>() && term->arg(0)->Is<expr::Column>()) {
      constraint.column = input.IndexOf(term->arg(0)->As<expr::Column>()->id);
      for (const ExprPtr& item : std::span(term->args()).subspan(1)) {
        if (!LiteralOf(item)->is_null()) constraint.one_of.push_back(*LiteralOf(item));
      }
    } else if (std::string prefix = LikePrefix(term); !prefix.empty() && prefix.back() != '\xFF') {
      constraint.column = input.IndexOf(term->arg(0)->As<expr::Column>()->id);
      constraint.min = Value::String(prefix);
      ++prefix.back();
      constraint.max = Value::String(prefix);
    } else {
      if (term->Is<expr::Or>()) Extend(&constraints, ConstraintsOfAny(term, input));
      continue;
    }
    constraints.push_back(std::move(constraint));
  }
  return constraints;
}

}  // namespace bowstring
