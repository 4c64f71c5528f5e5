#include "runtime/large_values.h"

#include <utility>

#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

thread_local bool is_making_values = false;

std::shared_ptr<void> Reserve(const TaskContext& query, size_t bytes) {
  const auto memory =
      std::make_shared<MemoryReservation>(query.budget(), "batch of values", "lower batch_size");
  if (Status status = memory->Grow(bytes); !status.ok()) throw Failure(std::move(status));
  return memory;
}

}  // namespace

FunctionMemoryScope::FunctionMemoryScope() : previous_(std::exchange(is_making_values, true)) {}

FunctionMemoryScope::~FunctionMemoryScope() { is_making_values = previous_; }

std::shared_ptr<void> AccountForLarge(size_t bytes) {
  const TaskContext* query = CurrentQuery::Get();
  if (query == nullptr) return nullptr;
  const bool is_charged = is_making_values || std::cmp_greater(bytes, query->budget()->limit());
  return is_charged ? Reserve(*query, bytes) : nullptr;
}

void CheckRoomForLarge(size_t bytes) {
  CheckCancelled();
  if (const TaskContext* query = CurrentQuery::Get()) Reserve(*query, bytes);
}

}  // namespace bowstring
