#include "runtime/task_context.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "runtime/cancellation.h"

namespace bowstring {
namespace {

// Each thread needs room for its batches and buffers, so a small limit allows few.
size_t ThreadsFor(const SessionOptions& options, const MemoryBudget& budget) {
  constexpr int64_t kBytesPerThread = 16 << 20;
  // Asking for it reads a file.
  static const int64_t cores = std::thread::hardware_concurrency();
  const int64_t wanted = options.threads > 0 ? options.threads : cores;
  const int64_t most =
      options.memory_limit > 0 ? options.memory_limit / budget.sharers() / kBytesPerThread : wanted;
  return std::max<int64_t>(std::min(wanted, most), 1);
}

}  // namespace

TaskContext::TaskContext(SessionOptions options, const std::shared_ptr<MemoryBudget>& budget,
                         std::shared_ptr<QueryMonitor> monitor, arrow::StopToken stop)
    : options_(std::move(options)),
      threads_(ThreadsFor(options_, *budget)),
      budget_(budget->ForQuery(threads_)),
      monitor_(std::move(monitor)),
      stop_(std::move(stop)),
      interrupts_(monitor_->interrupts),
      start_(std::chrono::steady_clock::now()) {
  static std::atomic<uint64_t> last_id = 0;
  if (const TaskContext* caller = CurrentQuery::GetOrCaller()) ids_ = caller->ids_;
  ids_.push_back(++last_id);
}

bool TaskContext::IsPartOf(uint64_t query_id) const {
  return std::ranges::find(ids_, query_id) != ids_.end();
}

Status TaskContext::CheckRunning() const {
  if (cancelled_ || monitor_->interrupts != interrupts_ || stop_.IsStopRequested())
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
