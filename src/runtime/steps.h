// Loops over all of an operator's rows, made so that a cancelled query leaves them soon.
#pragma once

#include <algorithm>
#include <cstddef>

#include "runtime/cancellation.h"

namespace bowstring {

// No batch is larger, so work on one batch is never interrupted.
inline constexpr size_t kStepsPerStop = 65'536;

// Calls body(begin, end) for pieces of [0, size), in order.
template <typename Body>
[[gnu::always_inline]] inline void InSteps(size_t size, size_t step, const Body& body) {
  for (size_t at = 0; at < size; at += step) {
    if (at > 0) CheckCancelled();
    body(at, std::min(size, at + step));
  }
}

template <typename Body>
[[gnu::always_inline]] inline void InSteps(size_t size, const Body& body) {
  InSteps(size, kStepsPerStop, body);
}

// For a loop whose steps differ in cost.
class StepCounter {
 public:
  void Add(size_t steps) {
    steps_ += steps;
    if (steps_ < kStepsPerStop) return;
    steps_ = 0;
    CheckCancelled();
  }

 private:
  size_t steps_ = 0;
};

// For a loop or a comparator that is not so hot: call it for each step.
inline void CountStep(size_t cost = 1) {
  thread_local StepCounter counter;
  counter.Add(cost);
}

}  // namespace bowstring
