#include "vector/buffer.h"

#include <cstring>
#include <new>

#include <arrow/memory_pool.h>

#include "runtime/large_values.h"
#include "runtime/parallel.h"
#include "runtime/steps.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

constexpr size_t kBytesPerStop = 8 << 20;
// Smaller ones are soon used again.
constexpr size_t kLeastLingering = 128 << 10;

// Allocators keep what is freed, and large buffers seldom fit each other's holes, so a query that
// goes through its limit many times a second would be far above it. Arrow's usual one also holds
// whole huge pages, which is too coarse for a small limit.
arrow::MemoryPool* PoolForLarge(size_t bytes) {
  constexpr int64_t kSmallLimit = 512 << 20;
  thread_local int64_t since_release = 0;
  const TaskContext* query = CurrentQuery::Get();
  if (query == nullptr) return arrow::default_memory_pool();
  const MemoryBudget& budget = *query->budget();
  arrow::MemoryPool* pool =
      budget.limit() <= kSmallLimit ? arrow::system_memory_pool() : arrow::default_memory_pool();
  since_release += static_cast<int64_t>(bytes);
  if (since_release >= std::max<int64_t>(budget.limit() / 4, 8 << 20) &&
      budget.used() >= budget.limit() / 4) {
    since_release = 0;
    pool->ReleaseUnused();
  }
  return pool;
}

}  // namespace

Owner JoinOwners(Owner a, Owner b) {
  if (a == nullptr || a == b) return b;
  if (b == nullptr) return a;
  return std::make_shared<std::pair<Owner, Owner>>(std::move(a), std::move(b));
}

Buffer Buffer::Allocate(size_t bytes) {
  static arrow::MemoryPool* const usual = arrow::default_memory_pool();
  arrow::MemoryPool* pool = bytes < kLeastLingering ? usual : PoolForLarge(bytes);
  const auto padded = static_cast<int64_t>(bytes + kPadding);
  auto charge = bytes > kLargeBytes ? AccountForLarge(bytes) : nullptr;
  uint8_t* data = nullptr;
  if (!pool->Allocate(padded, &data).ok()) throw std::bad_alloc();
  auto free = [pool, padded, charge = std::move(charge)](uint8_t* freed) {
    pool->Free(freed, padded);
  };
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

Result<Buffer> FilledInParallel(const TaskContext& query, size_t bytes, uint8_t byte) {
  Buffer buffer = Buffer::Allocate(bytes);
  RETURN_IF_ERROR(InParallelSteps(query, bytes, 2 << 20, [&](size_t begin, size_t end) {
    std::memset(buffer.as<char>() + begin, byte, end - begin);
  }));
  return buffer;
}

}  // namespace bowstring
