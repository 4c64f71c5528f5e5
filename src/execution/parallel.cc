#include "execution/parallel.h"

#include <condition_variable>
#include <mutex>

#include <arrow/util/thread_pool.h>

#include "execution/profile.h"

namespace bowstring {
namespace {

// A helper that starts late finds no task left, so the caller never waits for a busy pool.
struct Job {
  const std::function<Status(size_t)>* task;
  size_t count;
  NodeProfile* profile;
  std::mutex mutex;
  std::condition_variable idle;
  size_t next = 0;
  size_t running = 0;
  Status status;

  void Work() {
    std::unique_lock lock(mutex);
    while (next < count && status.ok()) {
      const size_t index = next++;
      ++running;
      lock.unlock();
      const Status result = Guarded([&] {
        const Charge charge(profile);
        return (*task)(index);
      });
      lock.lock();
      status &= result;
      if (--running == 0) idle.notify_all();
    }
  }
};

Result<arrow::internal::ThreadPool*> PoolOfAtLeast(int threads) {
  static const auto* const pool = new auto(arrow::internal::ThreadPool::MakeEternal(
      static_cast<int>(std::max(1U, std::thread::hardware_concurrency()))));
  RETURN_IF_ERROR(*pool);
  if ((**pool)->GetCapacity() < threads) RETURN_IF_ERROR((**pool)->SetCapacity(threads));
  return (**pool).get();
}

}  // namespace

Status ParallelFor(const QueryContext& query, size_t count,
                   const std::function<Status(size_t)>& task) {
  const auto job = std::make_shared<Job>(&task, count, Charge::Current());
  const int helpers = static_cast<int>(std::min(count, query.threads())) - 1;
  for (int i = 0; i < helpers; ++i) {
    const auto pool = PoolOfAtLeast(helpers);
    if (!pool.ok() || !(*pool)->Spawn([job] { job->Work(); }).ok()) break;
  }
  job->Work();
  const Charge waiting(nullptr);
  std::unique_lock lock(job->mutex);
  job->idle.wait(lock, [&] { return job->running == 0; });
  return job->status;
}

}  // namespace bowstring
