#include "runtime/recursion.h"

#include <cstdint>

#include <pthread.h>

#include "common/error.h"
#include "runtime/cancellation.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define BOWSTRING_LARGE_FRAMES
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define BOWSTRING_LARGE_FRAMES
#endif

namespace bowstring {
namespace {

// For all that runs between two checks: kernels, decoders, nested types, the program's functions.
#ifdef BOWSTRING_LARGE_FRAMES
constexpr size_t kSpareStack = size_t{768} << 10;
#else
constexpr size_t kSpareStack = size_t{192} << 10;
#endif

struct Stack {
  // Its lowest address, or 0 if that is not known.
  uintptr_t end = 0;
  size_t size = 0;
};

Stack FindStack() {
#ifdef __APPLE__
  const size_t size = pthread_get_stacksize_np(pthread_self());
  return {reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - size, size};
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* end = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &end, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(end), size};
#endif
}

[[noreturn, gnu::cold, gnu::noinline]] void FailForStack(size_t size) {
  throw Failure(Error(ErrorCode::kLimitExceeded, "the query is nested too deeply for this thread")
                    .Detail("its stack has ", size >> 10, " KiB")
                    .Hint("use a thread with a larger stack")
                    .ToStatus());
}

}  // namespace

void CheckStackDepth() {
  constexpr size_t kLevelsPerStop = 32;
  thread_local Stack stack;
  thread_local size_t levels = 0;
  if (levels == 0) stack = FindStack();
  // On a fiber, whose stack is elsewhere, the difference is large or wraps round.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const bool stops = ++levels % kLevelsPerStop == 0;
  if (here - stack.end < kSpareStack) FailForStack(stack.size);
  if (stops) CheckCancelled();
}

void recursion::Delete(Held* held) noexcept {
  constexpr int kMostNested = 16;
  thread_local int nested = 0;
  thread_local Held* waiting = nullptr;
  if (nested == kMostNested) {
    held->next_to_delete = std::exchange(waiting, held);
    return;
  }
  ++nested;
  delete held;
  while (nested == 1 && waiting != nullptr) delete std::exchange(waiting, waiting->next_to_delete);
  --nested;
}

}  // namespace bowstring
