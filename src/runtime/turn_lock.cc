#include "runtime/turn_lock.h"

#include <chrono>

#include <unistd.h>

namespace bowstring {

Result<TurnLock::Turn> TurnLock::Acquire(const TaskContext& task) {
  struct Held {
    ~Held() {
      if (holder != nullptr) *holder = 0;
    }

    std::atomic<uint64_t>* holder = nullptr;
    std::shared_ptr<std::timed_mutex> mutex;
    std::unique_lock<std::timed_mutex> lock;
  };
  auto held = std::make_shared<Held>();
  {
    const std::scoped_lock guard(guard_);
    if (process_ != getpid()) mutex_ = std::make_shared<std::timed_mutex>();
    process_ = getpid();
    held->mutex = mutex_;
  }
  held->lock = std::unique_lock(*held->mutex, std::defer_lock);
  while (!held->lock.try_lock_for(std::chrono::milliseconds(10)))
    RETURN_IF_ERROR(task.CheckRunning());
  holder_ = task.id();
  held->holder = &holder_;
  return Turn(std::move(held));
}

}  // namespace bowstring
