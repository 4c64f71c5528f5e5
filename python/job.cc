#include "job.h"

#include <chrono>
#include <set>
#include <system_error>
#include <thread>

#include <pthread.h>

namespace bowstring::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kSignalInterval = std::chrono::milliseconds(20);
constexpr auto kIdleTime = std::chrono::milliseconds(20);
constexpr auto kPatienceAtExit = std::chrono::seconds(1);

// `report` is short, and tells those who wait that the work is done.
struct Errand {
  Job::Work work;
  Job::Work report;
};

struct Jobs {
  unsigned long main_thread;
  std::mutex mutex{};
  std::condition_variable ended{};
  std::multiset<std::shared_ptr<Job>> running{};
  // Whether a thread waits for `next`, or is about to.
  bool has_idle_thread = false;
  std::optional<Errand> next{};
  std::condition_variable has_next{};
};

// Never destroyed, as threads may outlive the statics.
Jobs* jobs = nullptr;

bool IsMainThread() { return PyThread_get_thread_ident() == jobs->main_thread; }

// Counts a job as running for as long as it lives.
class Ticket {
 public:
  explicit Ticket(std::shared_ptr<Job> job) {
    const std::scoped_lock lock(jobs->mutex);
    entry_ = jobs->running.insert(std::move(job));
  }
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() {
    const std::scoped_lock lock(jobs->mutex);
    jobs->running.erase(entry_);
    jobs->ended.notify_all();
  }

 private:
  std::multiset<std::shared_ptr<Job>>::iterator entry_;
};

// False if another thread is idle already.
bool BecomeIdle() {
  const std::scoped_lock lock(jobs->mutex);
  return !std::exchange(jobs->has_idle_thread, true);
}

std::optional<Errand> AwaitErrand() {
  std::unique_lock lock(jobs->mutex);
  jobs->has_next.wait_for(lock, kIdleTime, [] { return jobs->next.has_value(); });
  jobs->has_idle_thread = false;
  return std::exchange(jobs->next, std::nullopt);
}

// Starting a thread takes several times as long as a small query. So one that has done its work
// waits a moment for more.
void RunErrands(std::optional<Errand> errand) {
  while (errand) {
    std::exchange(errand->work, nullptr)();
    // Before the report, as the caller may be back with more before this thread runs again.
    const bool waits = BecomeIdle();
    std::exchange(errand->report, nullptr)();
    errand = waits ? AwaitErrand() : std::nullopt;
  }
}

void RunOnAnotherThread(Errand errand) {
  std::unique_lock lock(jobs->mutex);
  if (jobs->has_idle_thread && !jobs->next) {
    jobs->next = std::move(errand);
    lock.unlock();
    jobs->has_next.notify_one();
    return;
  }
  lock.unlock();
  std::thread(RunErrands, std::move(errand)).detach();
}

void StopAll(void* /*unused*/) noexcept {
  ClosePython();
  const ReleasedGil released;
  std::unique_lock lock(jobs->mutex);
  for (const auto& job : jobs->running) job->Cancel();
  jobs->ended.wait_for(lock, kPatienceAtExit, [] { return jobs->running.empty(); });
}

// It also draws the progress bar, where a handler may raise as well.
arrow::Status RunSignalHandlers() {
  const arrow::Status status = WithPython([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    Invoke(PackageFunction("_progress", "tick"));
  });
  return ExceptionOf(status) ? status : arrow::Status::OK();
}

}  // namespace

void Job::Install() {
  const nb::object main_thread = nb::module_::import_("threading").attr("main_thread")();
  jobs = new Jobs{nb::cast<unsigned long>(main_thread.attr("ident"))};
  // A child has none of the threads.
  pthread_atfork(nullptr, nullptr, [] { jobs = new Jobs{PyThread_get_thread_ident()}; });
  // atexit drops its arguments after the last of its functions, which may thus still run queries.
  nb::module_::import_("atexit").attr("register")(nb::builtins()["id"], nb::capsule(jobs, StopAll));
}

void Job::Cancel() {
  Update([&] { stop_.RequestStop(); });
}

arrow::Status Job::Start(Work work) {
  try {
    const std::shared_ptr<Job> self = shared_from_this();
    RunOnAnotherThread({std::move(work), [self, ticket = std::make_shared<Ticket>(self)] {
                          self->Update([&] { self->is_done_ = true; });
                        }});
    return arrow::Status::OK();
  } catch (const std::system_error& error) {
    return Diagnostic{.code = ErrorCode::kLimitExceeded,
                      .message = "the system refuses to start another thread",
                      .detail = error.what(),
                      .hint = "raise the process's limit on threads or memory"}
        .ToStatus();
  }
}

void Job::Finish(Work work) {
  arrow::Status interruption;
  {
    const ReleasedGil released;
    // Shared, so that it is still here if no thread takes it.
    auto shared = std::make_shared<Work>(std::move(work));
    if (IsMainThread() && Start([shared] { std::exchange(*shared, nullptr)(); }).ok()) {
      const auto is_done = [&] { return is_done_; };
      interruption = Await(is_done);
      if (!interruption.ok()) interruption &= Await(is_done);
    } else {
      const Ticket ticket(shared_from_this());
      (*shared)();
    }
  }
  Checked(interruption);
}

void Job::Update(const std::function<void()>& change) {
  {
    const std::scoped_lock lock(mutex_);
    change();
  }
  changed_.notify_all();
}

arrow::Status Job::Await(const std::function<bool()>& is_ready) {
  const ReleasedGil released;
  if (!IsMainThread()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, is_ready);
    return arrow::Status::OK();
  }
  // Kept between calls, as a reader that never has to wait must be interruptible too.
  static Clock::time_point next_check;
  while (true) {
    if (Clock::now() >= next_check) {
      next_check = Clock::now() + kSignalInterval;
      if (arrow::Status status = RunSignalHandlers(); !status.ok()) {
        Cancel();
        return status;
      }
    }
    std::unique_lock lock(mutex_);
    if (changed_.wait_until(lock, next_check, is_ready)) return arrow::Status::OK();
  }
}

}  // namespace bowstring::python
