// Accounting for what queries hold in memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "common/error.h"

namespace bowstring {

// The bytes that a session's queries hold, as one of them sees it. Thread-safe.
//
// No query can ask another for memory back. So each takes only its share of what is free, and one
// that finds the limit used up by others may pass it by the little that it needs in order to spill.
class MemoryBudget {
 public:
  // The budget of a new query under the same limit.
  std::shared_ptr<MemoryBudget> ForQuery(size_t threads) const;

  // Zero means no limit.
  void set_limit(int64_t bytes) { session_->limit = bytes > 0 ? bytes : INT64_MAX; }
  int64_t limit() const { return session_->limit; }
  // By all queries.
  int64_t used() const { return session_->used; }
  // How many queries compete for memory, this one included.
  int64_t sharers() const;
  // This query's share of what is free.
  int64_t available() const;

  [[nodiscard]] bool TryAcquire(int64_t bytes);
  void Release(int64_t bytes);

 private:
  struct Totals {
    std::atomic<int64_t> limit = INT64_MAX;
    std::atomic<int64_t> used = 0;
    std::atomic<int64_t> competing = 0;
    // Whose queries these are. Zero before the first.
    std::atomic<int64_t> process = 0;
  };

  // What this query may hold whatever the others do.
  int64_t allowance() const;

  std::shared_ptr<Totals> session_ = std::make_shared<Totals>();
  int64_t threads_ = 1;
  std::atomic<int64_t> own_ = 0;
  std::atomic<bool> is_competing_ = false;
};

// One holder's share of the budget, given back on destruction. Thread-safe.
class MemoryReservation {
 public:
  // `holder` names it in an out_of_memory error, such as "join". `advice`, if there is any, says
  // what else would help than a higher limit.
  MemoryReservation(std::shared_ptr<MemoryBudget> budget, std::string holder,
                    const char* advice = nullptr);
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation();

  Status Grow(size_t bytes);
  void Shrink(size_t bytes);

  // For state that knows its total size: moves from `*reserved` bytes to `bytes`.
  Status Resize(size_t* reserved, size_t bytes);
  // For buffers that are soon needed again, so that no operator takes their room in between. One
  // thread at a time.
  Status GrowTo(size_t bytes) { return bytes > held() ? Grow(bytes - held()) : Status::OK(); }

  const std::string& holder() const { return holder_; }
  size_t held() const { return held_; }
  int64_t peak() const { return peak_; }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  std::string holder_;
  const char* advice_;
  std::atomic<int64_t> held_ = 0;
  std::atomic<int64_t> peak_ = 0;
};

}  // namespace bowstring
