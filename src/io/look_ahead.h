// Preparing the next items of a scan in the background, so that their round trips overlap.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "io/background_task.h"
#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {

// Thread-safe. What has not been taken in the end is abandoned.
template <typename Item>
class LookAhead {
 public:
  struct Job {
    // About what the item holds until it is taken.
    int64_t bytes = 0;
    std::function<Result<Item>()> make;
  };
  // Called once for each item, in order and under a lock. It gives nothing to pass over the item.
  using Planner = std::function<std::optional<Job>(size_t)>;

  // No job is started while those ahead hold `most_bytes`, or an eighth of the free memory.
  LookAhead(size_t count, int64_t most_bytes, Planner plan, const TaskContext& query)
      : count_(count),
        most_bytes_(std::min(most_bytes, query.budget()->available() / 8)),
        plan_(std::move(plan)),
        query_(query) {
    StartMore(0);
  }

  // Each item is taken at most once. Nothing if it was passed over.
  Result<std::optional<Item>> Take(size_t number) {
    std::unique_lock lock(mutex_);
    StartMore(number + 1);
    const auto taken = started_.extract(number);
    if (taken.empty()) return std::nullopt;
    Started& job = taken.mapped();
    bytes_ -= job.bytes;
    StartMore(0);
    lock.unlock();
    RETURN_IF_ERROR(job.task->Wait());
    return std::move(job.item);
  }

 private:
  struct Started {
    int64_t bytes = 0;
    std::optional<Item> item;
    std::optional<BackgroundTask> task;
  };

  // The items before `needed` are started whatever they hold.
  void StartMore(size_t needed) {
    const CurrentQuery current(&query_);
    const auto has_room = [&] {
      return bytes_ < most_bytes_ && started_.size() < BackgroundTask::kThreads;
    };
    while (next_ < count_ && (next_ < needed || has_room())) {
      const size_t number = next_++;
      std::optional<Job> job = plan_(number);
      if (!job) continue;
      Started& started = started_[number];
      started.bytes = job->bytes;
      bytes_ += job->bytes;
      started.task.emplace([&started, make = std::move(job->make)] {
        ASSIGN_OR_RETURN(started.item, make());
        return Status::OK();
      });
    }
  }

  size_t count_;
  int64_t most_bytes_;
  Planner plan_;
  const TaskContext& query_;
  std::mutex mutex_;
  size_t next_ = 0;
  int64_t bytes_ = 0;
  std::map<size_t, Started> started_;
};

}  // namespace bowstring
