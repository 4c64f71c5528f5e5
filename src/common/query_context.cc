#include "common/query_context.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace bowstring {

QueryContext::QueryContext(SessionOptions options, std::shared_ptr<MemoryBudget> budget,
                           std::shared_ptr<Activity> activity, arrow::StopToken stop)
    : options_(std::move(options)),
      threads_(options_.threads > 0 ? options_.threads
                                    : std::max(1U, std::thread::hardware_concurrency())),
      budget_(std::move(budget)),
      activity_(std::move(activity)),
      stop_(std::move(stop)),
      interrupts_(activity_->interrupts),
      start_(std::chrono::steady_clock::now()) {}

Status QueryContext::CheckRunning() const {
  if (cancelled_ || activity_->interrupts != interrupts_ || stop_.IsStopRequested())
    return Error(ErrorCode::kCancelled, "the query was cancelled").ToStatus();
  const auto timeout = options_.timeout;
  if (timeout.count() > 0 && std::chrono::steady_clock::now() - start_ > timeout) {
    return Error(ErrorCode::kTimeout, "the query ran for longer than ", timeout.count(), " ms")
        .Hint("raise timeout")
        .ToStatus();
  }
  return Status::OK();
}

}  // namespace bowstring
