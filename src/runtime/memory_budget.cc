#include "runtime/memory_budget.h"

#include <algorithm>
#include <utility>

#include <unistd.h>

namespace bowstring {
namespace {

constexpr int64_t kAllowancePerThread = 8 << 20;
// For all queries together.
constexpr int64_t kLargestOverdraft = 64 << 20;
// A query competes once it holds this part of the limit, so that small and idle ones, however many,
// do not make a large one spill.
constexpr int64_t kCompetingPart = 256;

}  // namespace

std::shared_ptr<MemoryBudget> MemoryBudget::ForQuery(size_t threads) const {
  // The queries that ran at a fork do not run in the child, and would never give anything back.
  if (const int64_t process = getpid(); session_->process.exchange(process) != process)
    session_->used = session_->competing = 0;
  auto budget = std::make_shared<MemoryBudget>();
  budget->session_ = session_;
  budget->threads_ = static_cast<int64_t>(threads);
  return budget;
}

int64_t MemoryBudget::sharers() const {
  return std::max<int64_t>(session_->competing + (is_competing_ ? 0 : 1), 1);
}

int64_t MemoryBudget::allowance() const {
  return std::min(limit() / 2, threads_ * kAllowancePerThread);
}

int64_t MemoryBudget::available() const {
  const int64_t queries = sharers();
  const int64_t share = (limit() - used()) / queries;
  // With no room at all, a query would spill its rows a few at a time.
  return std::max(
      share,
      (std::min({limit(), kLargestOverdraft, queries * allowance()}) / (2 * queries)) - own_);
}

bool MemoryBudget::TryAcquire(int64_t bytes) {
  const int64_t overdraft = bytes <= allowance() - own_ ? kLargestOverdraft : 0;
  // Adding first and taking back would let a refused request fail the others' too.
  for (int64_t used = session_->used; bytes - overdraft <= limit() - used || bytes == 0;) {
    if (!session_->used.compare_exchange_weak(used, used + bytes)) continue;
    if ((own_ += bytes) > limit() / kCompetingPart && !is_competing_.exchange(true))
      ++session_->competing;
    return true;
  }
  return false;
}

void MemoryBudget::Release(int64_t bytes) {
  session_->used -= bytes;
  if ((own_ -= bytes) == 0 && is_competing_.exchange(false)) --session_->competing;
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
