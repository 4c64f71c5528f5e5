#include "vector/buffer.h"

#include <cstring>
#include <new>

#include <arrow/memory_pool.h>

#include "common/large_values.h"
#include "common/query_context.h"
#include "common/steps.h"

namespace bowstring {
namespace {

constexpr size_t kBytesPerStop = 8 << 20;
// Smaller ones are soon used again.
constexpr size_t kLeastLingering = 128 << 10;

// Arrow's allocator keeps what is freed for a second, and large buffers seldom fit each other's
// holes. A query that goes through its limit many times a second would be far above it.
void ReturnFreedMemory(arrow::MemoryPool* pool, size_t allocated) {
  thread_local int64_t since_last = 0;
  const QueryContext* query = CurrentQuery::Get();
  if (query == nullptr) return;
  const MemoryBudget& budget = *query->budget();
  since_last += static_cast<int64_t>(allocated);
  if (since_last < std::max<int64_t>(budget.limit() / 16, 8 << 20) ||
      budget.used() < budget.limit() / 4)
    return;
  since_last = 0;
  pool->ReleaseUnused();
}

}  // namespace

Owner JoinOwners(Owner a, Owner b) {
  if (a == nullptr || a == b) return b;
  if (b == nullptr) return a;
  return std::make_shared<std::pair<Owner, Owner>>(std::move(a), std::move(b));
}

Buffer Buffer::Allocate(size_t bytes) {
  static arrow::MemoryPool* const pool = arrow::default_memory_pool();
  const auto padded = static_cast<int64_t>(bytes + kPadding);
  auto charge = bytes > kLargeBytes ? AccountForLarge(bytes) : nullptr;
  if (bytes >= kLeastLingering) ReturnFreedMemory(pool, bytes);
  uint8_t* data = nullptr;
  if (!pool->Allocate(padded, &data).ok()) throw std::bad_alloc();
  auto free = [padded, charge = std::move(charge)](uint8_t* freed) { pool->Free(freed, padded); };
  return {std::shared_ptr<void>(data, std::move(free)), bytes};
}

Buffer Buffer::Copy(const void* data, size_t bytes) {
  Buffer buffer = Allocate(bytes);
  if (bytes > 0) std::memcpy(buffer.as<void>(), data, bytes);
  return buffer;
}

Buffer Buffer::Enlarged(size_t used, size_t bytes) const {
  Buffer larger = Allocate(bytes);
  InSteps(used, kBytesPerStop, [&](size_t begin, size_t end) {
    std::memcpy(larger.as<char>() + begin, as<char>() + begin, end - begin);
  });
  return larger;
}

Buffer Buffer::Filled(size_t bytes, uint8_t byte) {
  Buffer buffer = Allocate(bytes);
  InSteps(bytes, kBytesPerStop, [&](size_t begin, size_t end) {
    std::memset(buffer.as<char>() + begin, byte, end - begin);
  });
  return buffer;
}

}  // namespace bowstring
