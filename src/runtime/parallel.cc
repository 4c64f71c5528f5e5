#include "runtime/parallel.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <pthread.h>

#include "common/error.h"
#include "runtime/cancellation.h"
#include "runtime/profile.h"
#include "runtime/thread.h"

namespace bowstring {
namespace {

// A helper that starts late finds no task left, so the caller never waits for a busy pool.
struct Job {
  const std::function<Status(size_t)>* task;
  size_t count;
  const TaskContext* query;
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
        const CurrentQuery current(query);
        const ScopedTimer timer(profile);
        return (*task)(index);
      });
      lock.lock();
      status &= result;
      if (--running == 0) idle.notify_all();
    }
  }
};

// Never destroyed, and its threads never joined. A helper may start while the process exits, which
// is why this is not Arrow's pool, whose threads use its statics.
class Pool {
 public:
  static Pool& Get() {
    static Pool* pool = [] {
      // A child has none of the threads.
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool(); });
      return new Pool();
    }();
    return *pool;
  }

  void Offer(const std::shared_ptr<Job>& job, size_t helpers) {
    const std::scoped_lock lock(mutex_);
    static const size_t cores = std::thread::hardware_concurrency();
    const size_t wanted = std::max(helpers, cores);
    for (size_t i = 0; i < helpers; ++i) {
      if (offers_.size() >= idle_ && threads_ < wanted && !AddThread()) return;
      offers_.push_back(job);
      offered_.notify_one();
    }
  }

 private:
  bool AddThread() {
    const Status started = Guarded([this] {
      const Thread helper([this] { Serve(); });
      return Status::OK();
    });
    if (!started.ok()) return false;
    ++threads_;
    ++idle_;
    return true;
  }

  [[noreturn]] void Serve() {
    for (std::unique_lock lock(mutex_);; ++idle_) {
      offered_.wait(lock, [&] { return !offers_.empty(); });
      const std::shared_ptr<Job> job = std::move(offers_.front());
      offers_.pop_front();
      --idle_;
      lock.unlock();
      job->Work();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::deque<std::shared_ptr<Job>> offers_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

Status ParallelFor(const TaskContext& query, size_t count,
                   const std::function<Status(size_t)>& task) {
  const auto job = std::make_shared<Job>(&task, count, &query, ScopedTimer::Current());
  try {
    if (const size_t workers = std::min(count, query.threads()); workers > 1)
      Pool::Get().Offer(job, workers - 1);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // Some helpers may be at work already, so the job goes on with those.
  }
  job->Work();
  const ScopedTimer waiting(nullptr);
  std::unique_lock lock(job->mutex);
  job->idle.wait(lock, [&] { return job->running == 0; });
  // A helper that comes late finds nothing to do, and nothing of the query's to destroy.
  job->next = count;
  return std::exchange(job->status, Status::OK());
}

Status InParallelSteps(const TaskContext& query, size_t size, size_t step,
                       const std::function<void(size_t, size_t)>& body) {
  return ParallelFor(query, (size + step - 1) / step, [&](size_t task) {
    body(task * step, std::min(size, (task + 1) * step));
    return query.CheckRunning();
  });
}

}  // namespace bowstring
