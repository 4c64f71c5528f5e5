// What every part of one running query shares.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include <arrow/util/cancel.h>

#include "bowstring/options.h"
#include "common/error.h"
#include "runtime/memory_budget.h"

namespace bowstring {

class Table;

// How a session's queries are watched and stopped from other threads.
struct QueryMonitor {
  // A query stops when this changes.
  std::atomic<uint64_t> interrupts = 0;
  // The rows that the latest query is expected to scan, and those that it has.
  std::atomic<int64_t> rows_expected = 0;
  std::atomic<int64_t> rows_scanned = 0;
};

class TaskContext {
 public:
  // The timeout counts from here.
  TaskContext(SessionOptions options, const std::shared_ptr<MemoryBudget>& budget,
              std::shared_ptr<QueryMonitor> monitor, arrow::StopToken stop);

  const SessionOptions& options() const { return options_; }
  size_t threads() const { return threads_; }
  size_t batch_size() const { return static_cast<size_t>(options_.batch_size); }
  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }

  void CountScanned(size_t rows) const {
    monitor_->rows_scanned.fetch_add(static_cast<int64_t>(rows), std::memory_order_relaxed);
  }

  // For each table that can change, the version that all of this query's scans read. It is filled
  // before the query starts.
  using Snapshot = std::map<const Table*, std::shared_ptr<const Table>>;
  const Snapshot& snapshot() const { return snapshot_; }
  void set_snapshot(Snapshot snapshot) { snapshot_ = std::move(snapshot); }

  // Never 0, and no other query of the process has it.
  uint64_t id() const { return ids_.back(); }
  // Whether it is that query, or was started by it, directly or through the program's code.
  bool IsPartOf(uint64_t query_id) const;

  void Cancel() { cancelled_ = true; }

  // Fails once the query is cancelled or out of time. Cheap enough to call for every batch.
  Status CheckRunning() const;

 private:
  SessionOptions options_;
  size_t threads_;
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<QueryMonitor> monitor_;
  // Those of the queries that it is part of, and then its own.
  std::vector<uint64_t> ids_;
  Snapshot snapshot_;
  arrow::StopToken stop_;
  uint64_t interrupts_;
  std::chrono::steady_clock::time_point start_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace bowstring
