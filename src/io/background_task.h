// Work that mostly waits for a server, and so runs beside the query's own threads.
#pragma once

#include <functional>
#include <memory>

#include "common/error.h"

namespace bowstring {

class TaskContext;

// Tasks start in the order that they were made, on a pool of the process. One that is waited for
// before it has started runs on the thread that waits, so tasks may wait for tasks.
class BackgroundTask {
 public:
  // How many run at once.
  static constexpr size_t kThreads = 64;

  // `body` works for this thread's query, which must outlive the task.
  explicit BackgroundTask(std::function<Status()> body);
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  // Abandons the task, and waits until it has stopped.
  ~BackgroundTask();

  Status Wait();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

// Fails if this thread's query is cancelled or out of time, or its task has been abandoned.
Status CheckStillWanted();

// Runs task(0) to task(count - 1) in the background, and waits. The failure is that of the first
// in that order which has one.
Status InBackground(size_t count, const std::function<Status(size_t)>& task);

// For tasks that each open a file: on the query's threads, or in the background if they are remote.
Status ForEachFile(const TaskContext& query, bool is_remote, size_t count,
                   const std::function<Status(size_t)>& task);

}  // namespace bowstring
