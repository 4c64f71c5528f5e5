// What EXPLAIN ANALYZE measures. In any other run there is no profile, and all of this is idle.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>

#include "runtime/task_context.h"

namespace bowstring {

struct NodeProfile {
  std::atomic<int64_t> rows = 0;
  // Summed over threads, without the time of other nodes.
  std::atomic<int64_t> nanoseconds = 0;
  std::atomic<int64_t> peak_bytes = 0;
  std::atomic<int64_t> spilled_bytes = 0;
  std::string note;
};

// While it lives, this thread's time counts for `profile`, which may be null.
class ScopedTimer {
 public:
  explicit ScopedTimer(NodeProfile* profile) : previous_(SwitchTo(profile)) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() { SwitchTo(previous_); }

  static NodeProfile* Current();

 private:
  static NodeProfile* SwitchTo(NodeProfile* profile);

  NodeProfile* previous_;
};

}  // namespace bowstring
