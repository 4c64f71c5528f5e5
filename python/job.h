// Work that Ctrl-C, or the interpreter's exit, can stop.
//
// Python runs signal handlers only on its main thread. So that thread hands its work to another,
// and runs them while it waits.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <arrow/util/cancel.h>

#include "interpreter.h"

namespace bowstring::python {

class Job : public std::enable_shared_from_this<Job> {
 public:
  using Work = std::function<void()>;

  // Learns the main thread, and arranges for jobs to be stopped at exit.
  static void Install();

  arrow::StopToken token() { return stop_.token(); }
  void Cancel();

  // Does the work on another thread, which is never joined. Fails if the system has none to
  // give.
  arrow::Status Start(Work work);

  // Does the work without the GIL. If a signal handler raises, the job is cancelled, and the
  // exception is passed on when the work ends or a handler raises again. Without a thread for
  // it, the work is done on this one, and handlers run when it has ended.
  void Finish(Work work);

  // Changes, under the job's lock, what others wait for.
  void Update(const std::function<void()>& change);

  // Waits without the GIL until `is_ready`, which is called under the lock. Fails, and cancels the
  // job, if a signal handler raises.
  arrow::Status Await(const std::function<bool()>& is_ready);

 private:
  arrow::StopSource stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_done_ = false;
};

// Checks what `work` gives for a stop token. It may outlive the call, so it must own its data.
template <typename Work>
auto Interruptible(Work work, const std::shared_ptr<Job>& job = std::make_shared<Job>()) {
  const auto outcome = std::make_shared<std::optional<decltype(work(job->token()))>>();
  job->Finish(
      [outcome, work = std::move(work), stop = job->token()] { outcome->emplace(work(stop)); });
  return Checked(std::move(**outcome));
}

// Calls a method of a frame that runs its query.
template <typename Action, typename... Args>
auto RunFrame(const DataFrame& frame, Action action, const Args&... args) {
  return Interruptible([=](const arrow::StopToken& stop) {
    return std::invoke(action, frame.WithStopToken(stop), args...);
  });
}

}  // namespace bowstring::python
