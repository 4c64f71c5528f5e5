#include "vector/buffer.h"

#include <cstring>
#include <new>

#include <arrow/memory_pool.h>

namespace bowstring {

Owner JoinOwners(Owner a, Owner b) {
  if (a == nullptr || a == b) return b;
  if (b == nullptr) return a;
  return std::make_shared<std::pair<Owner, Owner>>(std::move(a), std::move(b));
}

Buffer Buffer::Allocate(size_t bytes) {
  static arrow::MemoryPool* const pool = arrow::default_memory_pool();
  const auto padded = static_cast<int64_t>(bytes + kPadding);
  uint8_t* data = nullptr;
  if (!pool->Allocate(padded, &data).ok()) throw std::bad_alloc();
  return {std::shared_ptr<void>(data, [padded](uint8_t* freed) { pool->Free(freed, padded); }),
          bytes};
}

Buffer Buffer::Copy(const void* data, size_t bytes) {
  Buffer buffer = Allocate(bytes);
  if (bytes > 0) std::memcpy(buffer.as<void>(), data, bytes);
  return buffer;
}

Buffer Buffer::Filled(size_t bytes, uint8_t byte) {
  Buffer buffer = Allocate(bytes);
  std::memset(buffer.as<void>(), byte, bytes);
  return buffer;
}

}  // namespace bowstring
