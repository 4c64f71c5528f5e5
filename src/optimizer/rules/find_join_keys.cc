// Picks out of each join's condition the equalities that a hash table can answer.
#include "optimizer/rules.h"

namespace bowstring {

std::optional<plan::JoinKey> AsJoinKey(const ExprPtr& term, const SQLSchema& left,
                                       const SQLSchema& right) {
  const auto* comparison = term->As<expr::Comparison>();
  if (comparison == nullptr || term->is_volatile()) return std::nullopt;
  if (comparison->op != CompareOp::kEqual && comparison->op != CompareOp::kNotDistinct)
    return std::nullopt;
  const auto is_over = [](const ExprPtr& e, const SQLSchema& side) {
    return UsesAny(e, side) && UsesOnly(e, side);
  };
  for (size_t first = 0; first < 2; ++first) {
    if (!is_over(term->arg(first), left) || !is_over(term->arg(1 - first), right)) continue;
    return plan::JoinKey{term->arg(first), term->arg(1 - first),
                         comparison->op == CompareOp::kNotDistinct};
  }
  return std::nullopt;
}

PlanPtr FindJoinKeys(const PlanPtr& root) {
  return RewritePlan(root, [](const PlanPtr& node) {
    if (!node->Is<plan::Join>()) return node;
    plan::Join join = *node->As<plan::Join>();
    const auto as_key = [&](const ExprPtr& term) {
      return AsJoinKey(term, node->input(0)->schema(), node->input(1)->schema());
    };
    const std::vector<ExprPtr> terms = Conjuncts(join.condition);
    // A key is computed for every row, so one that can fail serves only if there is no other.
    const bool has_safe_key = std::ranges::any_of(
        terms, [&](const ExprPtr& term) { return !term->can_fail() && as_key(term); });
    std::vector<ExprPtr> rest;
    for (const ExprPtr& term : terms) {
      const auto key = as_key(term);
      if (key && (!has_safe_key || !term->can_fail())) {
        join.keys.push_back(*key);
      } else {
        rest.push_back(term);
      }
    }
    join.condition = rest.empty() ? nullptr : MakeAnd(rest);
    return PlanNode::Make(std::move(join), node->inputs());
  });
}

}  // namespace bowstring
