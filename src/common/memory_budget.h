// Accounting for the large state of operators.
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
  void set_limit(int64_t bytes) { limit_ = bytes; }
  int64_t limit() const { return limit_; }
  int64_t used() const { return used_; }

  [[nodiscard]] bool TryAcquire(int64_t bytes);
  void Release(int64_t bytes) { used_ -= bytes; }

 private:
  std::atomic<int64_t> limit_ = 0;
  std::atomic<int64_t> used_ = 0;
};

// One operator's share of the budget, given back on destruction. Thread-safe.
class MemoryReservation {
 public:
  // `holder` names the operator in an out_of_memory error, such as "hash join".
  MemoryReservation(std::shared_ptr<MemoryBudget> budget, std::string holder);
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation();

  Status Grow(size_t bytes);
  void Shrink(size_t bytes);

  // For state that knows its total size: moves from `*reserved` bytes to `bytes`.
  Status Resize(size_t* reserved, size_t bytes);

  int64_t peak() const { return peak_; }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  std::string holder_;
  std::atomic<int64_t> held_ = 0;
  std::atomic<int64_t> peak_ = 0;
};

}  // namespace bowstring
