// A mutex for what outlives a query, and so may be used again by the child of a fork.
#pragma once

#include <mutex>

namespace bowstring {

// A fork waits until no other thread holds one, as the child could never have it. It waits for a
// second at most, since the holder may be waiting for the thread that forks. Recursive.
class ForkSafeMutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::recursive_mutex mutex_;
};

}  // namespace bowstring
