// Accounting for what queries hold in memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "common/error.h"

namespace bowstring {

// The bytes that a session's queries hold. Thread-safe.
class MemoryBudget {
 public:
  // Zero means no limit.
  void set_limit(int64_t bytes) { limit_ = bytes > 0 ? bytes : INT64_MAX; }
  int64_t limit() const { return limit_; }
  int64_t used() const { return used_; }
  int64_t available() const { return limit_ - used_; }

  [[nodiscard]] bool TryAcquire(int64_t bytes);
  void Release(int64_t bytes) { used_ -= bytes; }

 private:
  std::atomic<int64_t> limit_ = INT64_MAX;
  std::atomic<int64_t> used_ = 0;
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
