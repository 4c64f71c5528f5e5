#include "io/background_task.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include <pthread.h>

#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "runtime/task_context.h"
#include "runtime/thread.h"

namespace bowstring {

struct BackgroundTask::State {
  std::function<Status()> body;
  const TaskContext* query = nullptr;
  // By whoever runs it, or makes sure that nobody does.
  std::atomic<bool> is_claimed = false;
  std::atomic<bool> is_abandoned = false;

  std::mutex mutex;
  std::condition_variable finished;
  bool is_finished = false;
  Status status;

  void Run() {
    const CurrentQuery current(query);
    Status outcome = Guarded([&] {
      RETURN_IF_ERROR(CheckStillWanted());
      return body();
    });
    body = nullptr;
    const std::scoped_lock lock(mutex);
    status = std::move(outcome);
    is_finished = true;
    finished.notify_all();
  }
};

namespace {

thread_local const BackgroundTask::State* running_task = nullptr;

// Never destroyed, as its threads are never joined.
class BackgroundPool {
 public:
  static BackgroundPool& Get() {
    static BackgroundPool* pool = [] {
      // A child has none of the threads.
      pthread_atfork(nullptr, nullptr, [] { pool = new BackgroundPool(); });
      return new BackgroundPool();
    }();
    return *pool;
  }

  void Add(std::shared_ptr<BackgroundTask::State> task) {
    const std::scoped_lock lock(mutex_);
    if (queue_.size() >= idle_ && threads_ < BackgroundTask::kThreads) {
      // Without a new thread the task only starts later.
      std::ignore = Guarded([this] {
        const Thread helper([this] { Serve(); });
        ++threads_;
        ++idle_;
        return Status::OK();
      });
    }
    if (threads_ > 0) queue_.push_back(std::move(task));
    added_.notify_one();
  }

 private:
  [[noreturn]] void Serve() {
    for (std::unique_lock lock(mutex_);; ++idle_) {
      added_.wait(lock, [&] { return !queue_.empty(); });
      const std::shared_ptr<BackgroundTask::State> task = std::move(queue_.front());
      queue_.pop_front();
      --idle_;
      lock.unlock();
      running_task = task.get();
      if (!task->is_claimed.exchange(true)) task->Run();
      running_task = nullptr;
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::shared_ptr<BackgroundTask::State>> queue_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

BackgroundTask::BackgroundTask(std::function<Status()> body)
    : state_(std::make_shared<State>(std::move(body), CurrentQuery::Get())) {
  BackgroundPool::Get().Add(state_);
}

BackgroundTask::~BackgroundTask() {
  state_->is_abandoned = true;
  if (!state_->is_claimed.exchange(true)) {
    state_->body = nullptr;
    return;
  }
  std::unique_lock lock(state_->mutex);
  state_->finished.wait(lock, [&] { return state_->is_finished; });
}

Status BackgroundTask::Wait() {
  constexpr std::chrono::milliseconds kLookEvery{20};
  if (!state_->is_claimed.exchange(true)) state_->Run();
  std::unique_lock lock(state_->mutex);
  while (!state_->finished.wait_for(lock, kLookEvery, [&] { return state_->is_finished; })) {
    if (running_task != nullptr && running_task->is_abandoned) state_->is_abandoned = true;
  }
  return state_->status;
}

Status CheckStillWanted() {
  if (const TaskContext* query = CurrentQuery::Get()) RETURN_IF_ERROR(query->CheckRunning());
  if (running_task == nullptr || !running_task->is_abandoned) return Status::OK();
  return Error(ErrorCode::kCancelled, "the request is no longer needed").ToStatus();
}

Status InBackground(size_t count, const std::function<Status(size_t)>& task) {
  if (count == 1) return task(0);
  std::deque<BackgroundTask> started;
  for (size_t next = 0; next < count || !started.empty(); started.pop_front()) {
    for (; next < count && started.size() < 2 * BackgroundTask::kThreads; ++next)
      started.emplace_back([&task, next] { return task(next); });
    RETURN_IF_ERROR(started.front().Wait());
  }
  return Status::OK();
}

Status ForEachFile(const TaskContext& query, bool is_remote, size_t count,
                   const std::function<Status(size_t)>& task) {
  const CurrentQuery current(&query);
  return is_remote ? InBackground(count, task) : ParallelFor(query, count, task);
}

}  // namespace bowstring
