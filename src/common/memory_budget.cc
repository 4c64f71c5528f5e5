#include "common/memory_budget.h"

#include <utility>

namespace bowstring {

bool MemoryBudget::TryAcquire(int64_t bytes) {
  const int64_t used = used_ += bytes;
  if (limit_ == 0 || used <= limit_) return true;
  used_ -= bytes;
  return false;
}

MemoryReservation::MemoryReservation(std::shared_ptr<MemoryBudget> budget, std::string holder)
    : budget_(std::move(budget)), holder_(std::move(holder)) {}

MemoryReservation::~MemoryReservation() { budget_->Release(held_); }

Status MemoryReservation::Grow(size_t bytes) {
  if (!budget_->TryAcquire(static_cast<int64_t>(bytes))) {
    return Error(ErrorCode::kOutOfMemory, "the ", holder_, " does not fit in the memory limit")
        .Detail("the limit is ", budget_->limit(), " bytes, of which ", budget_->used(),
                " are in use, and ", bytes, " more are needed")
        .Hint("raise memory_limit")
        .ToStatus();
  }
  const int64_t held = held_ += static_cast<int64_t>(bytes);
  int64_t peak = peak_;
  while (held > peak && !peak_.compare_exchange_weak(peak, held)) {
  }
  return Status::OK();
}

void MemoryReservation::Shrink(size_t bytes) {
  held_ -= static_cast<int64_t>(bytes);
  budget_->Release(static_cast<int64_t>(bytes));
}

Status MemoryReservation::Resize(size_t* reserved, size_t bytes) {
  if (bytes > *reserved) RETURN_IF_ERROR(Grow(bytes - *reserved));
  if (bytes < *reserved) Shrink(*reserved - bytes);
  *reserved = bytes;
  return Status::OK();
}

}  // namespace bowstring
