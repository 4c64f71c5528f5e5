#include "eval/constraints.h"

#include "logical/expr_util.h"

namespace bowstring {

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
    } else {
      continue;
    }
    constraints.push_back(std::move(constraint));
  }
  return constraints;
}

}  // namespace bowstring
