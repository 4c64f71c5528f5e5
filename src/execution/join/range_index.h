// For a join without keys whose condition has inequalities, such as `a.x BETWEEN b.lo AND b.hi`.
#pragma once

#include <optional>
#include <vector>

#include "plan/plan_node.h"
#include "vector/vector.h"

namespace bowstring {

// The right rows are sorted by the first inequality, so those that meet it are the ones from some
// row on. The second cuts off a tail in which no row meets it. The condition is still tested on
// the rows between.
class RangeIndex {
 public:
  // `right < left` or `right > left`, perhaps with equality.
  struct Bound {
    ExprPtr left;
    ExprPtr right;
    bool is_right_below;
  };

  // At most two.
  static std::vector<Bound> BoundsOf(const PlanNode& join);
  static SortOrder OrderFor(const Bound& first) { return {first.is_right_below, true}; }

  // `values` has the right side of each bound, flat, and sorted by OrderFor.
  RangeIndex(std::vector<Bound> bounds, std::vector<Vector> values);

  // For the left side of each bound, writes each row's first candidate, or kNoRow, and the end of
  // its candidates.
  void Find(std::span<const Vector> left, RowIndex* first, RowIndex* end) const;

 private:
  bool MayMeet(size_t bound, size_t right_row, const Vector& left, size_t left_row) const;

  std::vector<Bound> bounds_;
  std::vector<Vector> values_;
  // For each row, the one from there on that comes nearest to meeting the second bound.
  std::vector<RowIndex> best_from_;
};

}  // namespace bowstring
