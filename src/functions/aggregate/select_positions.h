// Finding the values at some positions of the sorted order, without sorting.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "runtime/steps.h"
#include "vector/physical.h"

namespace bowstring {

// SQL's order, for loops that can be long.
struct CountedLess {
  template <typename T>
  bool operator()(T a, T b) const {
    CountStep();
    return SqlLess(a, b);
  }
};

// Moves to each of `positions` the value that sorting would put there, in O(n log positions). They
// ascend, and count from `first` places before `values`.
template <typename T, typename Less>
void SelectPositions(std::span<T> values, std::span<const size_t> positions, const Less& less,
                     size_t first = 0) {
  if (positions.empty()) return;
  const size_t at = positions[(positions.size() - 1) / 2] - first;
  if (at == 0) {
    std::iter_swap(values.begin(), std::min_element(values.begin(), values.end(), less));
  } else {
    std::nth_element(values.begin(), values.begin() + at, values.end(), less);
  }
  const auto [before, after] = std::equal_range(positions.begin(), positions.end(), first + at);
  SelectPositions(values.first(at), {positions.begin(), before}, less, first);
  SelectPositions(values.subspan(at + 1), {after, positions.end()}, less, first + at + 1);
}

}  // namespace bowstring
