#include "runtime/thread.h"

#include <memory>
#include <system_error>
#include <tuple>

#include "common/error.h"

namespace bowstring {
namespace {

using Body = std::function<void()>;

// Only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{16} << 20;

void* RunBody(void* body) {
  (*std::unique_ptr<Body>(static_cast<Body*>(body)))();
  return nullptr;
}

}  // namespace

Thread::Thread(Body body) {
  auto owned = std::make_unique<Body>(std::move(body));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const int error = pthread_create(&handle_.emplace(), &attributes, RunBody, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw Failure(Error(ErrorCode::kLimitExceeded, "the system refuses to start another thread")
                      .Detail(std::generic_category().message(error))
                      .Hint("raise the process's limit on threads or memory")
                      .ToStatus());
  }
  std::ignore = owned.release();
}

Thread::~Thread() {
  if (handle_) pthread_detach(*handle_);
}

void Thread::Join() {
  if (handle_ && pthread_join(*handle_, nullptr) == 0) handle_.reset();
}

}  // namespace bowstring
