#include "execution/join/range_index.h"

#include <ranges>

#include "plan/expr_util.h"
#include "runtime/steps.h"

namespace bowstring {

std::vector<RangeIndex::Bound> RangeIndex::BoundsOf(const PlanNode& join) {
  using enum CompareOp;
  std::vector<Bound> bounds;
  const SQLSchema& left = join.input(0)->schema();
  const SQLSchema& right = join.input(1)->schema();
  for (const ExprPtr& term : Conjuncts(join.As<plan::Join>()->condition)) {
    const auto* comparison = term->As<expr::Comparison>();
    if (comparison == nullptr || term->can_fail() || term->is_volatile()) continue;
    const size_t side = UsesAny(term->arg(0), right) ? 0 : 1;
    const CompareOp op = side == 0 ? comparison->op : Mirrored(comparison->op);
    const bool is_below = op == kLess || op == kLessEqual;
    if ((is_below || op == kGreater || op == kGreaterEqual) && bounds.size() < 2 &&
        UsesOnly(term->arg(side), right) && UsesOnly(term->arg(1 - side), left))
      bounds.push_back({term->arg(1 - side), term->arg(side), is_below});
  }
  return bounds;
}

RangeIndex::RangeIndex(std::vector<Bound> bounds, std::vector<Vector> values)
    : bounds_(std::move(bounds)), values_(std::move(values)) {
  if (bounds_.size() < 2) return;
  const Vector& second = values_[1];
  best_from_.resize(second.size());
  for (RowIndex row = second.size(), best = row - 1; row-- > 0;) {
    CountStep();
    if (second.IsNull(best) || MayMeet(1, row, second, best)) best = row;
    best_from_[row] = best;
  }
}

bool RangeIndex::MayMeet(size_t bound, size_t right_row, const Vector& left,
                         size_t left_row) const {
  if (values_[bound].IsNull(right_row) || left.IsNull(left_row)) return false;
  const int order = CompareRows(values_[bound], right_row, left, left_row);
  return bounds_[bound].is_right_below ? order <= 0 : order >= 0;
}

void RangeIndex::Find(std::span<const Vector> left, RowIndex* first, RowIndex* end) const {
  const auto size = static_cast<RowIndex>(values_[0].size());
  const auto first_not = [size](RowIndex from, const auto& holds) -> RowIndex {
    const auto rows = std::views::iota(from, size);
    return from + (std::ranges::partition_point(rows, holds) - rows.begin());
  };
  for (size_t row = 0; row < left[0].size(); ++row) {
    first[row] = first_not(0, [&](RowIndex at) { return !MayMeet(0, at, left[0], row); });
    end[row] = best_from_.empty() ? size : first_not(first[row], [&](RowIndex at) {
      return MayMeet(1, best_from_[at], left[1], row);
    });
    if (first[row] == end[row]) first[row] = kNoRow;
  }
}

}  // namespace bowstring
