#include "common/memory_budget.h"

#include <utility>

namespace bowstring {

bool MemoryBudget::TryAcquire(int64_t bytes) {
  // Adding first and taking back would let a refused request fail the others' too.
  for (int64_t used = used_; bytes <= limit_ - used || bytes == 0;) {
    if (used_.compare_exchange_weak(used, used + bytes)) return true;
  }
  return false;
}

MemoryReservation::MemoryReservation(std::shared_ptr<MemoryBudget> budget, std::string holder,
                                     const char* advice)
    : budget_(std::move(budget)), holder_(std::move(holder)), advice_(advice) {}

MemoryReservation::~MemoryReservation() { budget_->Release(held_); }

Status MemoryReservation::Grow(size_t bytes) {
  if (!std::in_range<int64_t>(bytes) || !budget_->TryAcquire(static_cast<int64_t>(bytes))) {
    return Error(ErrorCode::kOutOfMemory, "the ", holder_, " does not fit in the memory limit")
        .Detail("the limit is ", budget_->limit(), " bytes, of which ", budget_->used(),
                " are in use, and ", bytes, " more are needed")
        .Hint("raise memory_limit", advice_ != nullptr ? Concat(", or ", advice_) : "")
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
