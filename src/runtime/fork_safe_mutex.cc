#include "runtime/fork_safe_mutex.h"

#include <atomic>
#include <chrono>
#include <thread>

#include <pthread.h>

namespace bowstring {
namespace {

constexpr auto kPause = std::chrono::microseconds(100);
constexpr int kMostPauses = 10'000;

// The threads that hold a mutex or wait for one, and those that are about to fork.
std::atomic<int> holders = 0;
std::atomic<int> forkers = 0;
thread_local int depth = 0;

void BeforeFork() {
  ++forkers;
  for (int pauses = 0; pauses < kMostPauses && holders > (depth > 0 ? 1 : 0); ++pauses)
    std::this_thread::sleep_for(kPause);
}

void InParent() { --forkers; }

void InChild() {
  forkers = 0;
  holders = depth > 0 ? 1 : 0;
}

[[maybe_unused]] const int installed = pthread_atfork(BeforeFork, InParent, InChild);

void Enter() {
  if (depth++ > 0) return;
  for (++holders; forkers > 0; ++holders) {
    --holders;
    while (forkers > 0) std::this_thread::sleep_for(kPause);
  }
}

void Leave() {
  if (--depth == 0) --holders;
}

}  // namespace

void ForkSafeMutex::lock() {
  Enter();
  mutex_.lock();
}

bool ForkSafeMutex::try_lock() {
  Enter();
  if (mutex_.try_lock()) return true;
  Leave();
  return false;
}

void ForkSafeMutex::unlock() {
  mutex_.unlock();
  Leave();
}

}  // namespace bowstring
