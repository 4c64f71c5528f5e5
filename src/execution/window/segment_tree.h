// The shape of a segment tree whose nodes are groups of one accumulator.
#pragma once

#include <array>

#include "functions/window/window_kernel.h"

namespace bowstring {

// The leaves are groups 0, 1, 2, ..., and the inner nodes as many again, from `first_inner`.
struct SegmentTree {
  size_t leaves = 0;
  size_t first_inner = 0;

  size_t end() const { return first_inner + leaves; }

  // Calls merge(from, to) so as to fill the inner nodes.
  void Build(const auto& merge) const {
    for (size_t node = leaves; node-- > 1;) {
      merge(GroupOf(2 * node), GroupOf(node));
      merge(GroupOf((2 * node) + 1), GroupOf(node));
    }
  }

  // Visits a few groups that make up a range of leaves, from left to right as order may matter.
  void Cover(RowRange range, const auto& visit) const {
    std::array<size_t, 64> right_side;
    size_t count = 0;
    for (size_t left = range.begin + leaves, right = range.end + leaves; left < right;
         left /= 2, right /= 2) {
      if (left % 2 == 1) visit(GroupOf(left++));
      if (right % 2 == 1) right_side[count++] = --right;
    }
    while (count > 0) visit(GroupOf(right_side[--count]));
  }

  // Node i has children 2i and 2i + 1, and those from `leaves` on are the leaves.
  RowIndex GroupOf(size_t node) const {
    return node >= leaves ? node - leaves : first_inner + node;
  }
};

}  // namespace bowstring
