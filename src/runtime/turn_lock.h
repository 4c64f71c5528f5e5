// A lock that is held for as long as a statement runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include <sys/types.h>

#include "runtime/fork_safe_mutex.h"
#include "runtime/task_context.h"

namespace bowstring {

// The wait for it ends with the waiter's query. In the child of a fork it is free, as its holder is
// not there to release it.
class TurnLock {
 public:
  // Releases the lock when it goes, which must be before the lock does, and on the thread that
  // acquired it.
  using Turn = std::shared_ptr<void>;

  Result<Turn> Acquire(const TaskContext& task);

  // If so, Acquire would wait for ever.
  bool IsHeldByCallerOf(const TaskContext& task) const { return task.IsPartOf(holder_); }

 private:
  ForkSafeMutex guard_;
  pid_t process_ = 0;
  std::shared_ptr<std::timed_mutex> mutex_;
  // The id of the query whose turn it is, or 0.
  std::atomic<uint64_t> holder_ = 0;
};

}  // namespace bowstring
