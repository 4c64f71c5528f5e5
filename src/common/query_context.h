// What every part of one running query shares.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "bowstring/options.h"
#include "common/error.h"
#include "common/memory_budget.h"

namespace bowstring {

class QueryContext {
 public:
  // The timeout counts from here.
  QueryContext(SessionOptions options, std::shared_ptr<MemoryBudget> budget);

  const SessionOptions& options() const { return options_; }
  size_t threads() const { return threads_; }
  size_t batch_size() const { return static_cast<size_t>(options_.batch_size); }
  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }

  void Cancel() { cancelled_ = true; }

  // Fails once the query is cancelled or out of time. Cheap enough to call for every batch.
  Status CheckRunning() const;

 private:
  SessionOptions options_;
  size_t threads_;
  std::shared_ptr<MemoryBudget> budget_;
  std::chrono::steady_clock::time_point start_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace bowstring
