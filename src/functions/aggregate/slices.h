// Sharing the work on one large group among the threads of the current query.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "runtime/steps.h"

namespace bowstring {

// Calls body(slice, begin, end) for each of `slices` equal parts of [0, size), in parallel. More
// than one needs a current query. Throws a Failure.
template <typename Body>
void InSlices(size_t size, size_t slices, const Body& body) {
  if (slices == 1) {
    body(0, 0, size);
    return;
  }
  Status status = InParallelSteps(*CurrentQuery::Get(), slices, 1, [&](size_t slice, size_t) {
    body(slice, size * slice / slices, size * (slice + 1) / slices);
  });
  if (!status.ok()) throw Failure(std::move(status));
}

// How many of `threads` are worth waking for this many rows.
inline size_t SlicesFor(size_t rows, size_t threads) {
  return std::clamp<size_t>(rows / kStepsPerStop, 1, threads);
}

}  // namespace bowstring
