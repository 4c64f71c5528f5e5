// The threads that queries run on.
#pragma once

#include <functional>
#include <optional>

#include <pthread.h>

namespace bowstring {

// Like std::thread, whose stack is as small as 128 KiB on some systems, but with room for the
// deepest query. One that is destroyed without Join runs on.
class Thread {
 public:
  // Throws a Failure if the system has no thread to give.
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  // Does nothing the second time.
  void Join();

 private:
  std::optional<pthread_t> handle_;
};

}  // namespace bowstring
