#include "io/fetch_buffer.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "common/error.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

struct SpareBuffers {
  struct Spare {
    int64_t capacity;
    std::unique_ptr<uint8_t[]> bytes;
  };

  // Never destroyed, as a query may outlive main.
  static SpareBuffers& Get() {
    static auto* const spares = new SpareBuffers();
    return *spares;
  }

  ForkSafeMutex mutex;
  // The oldest first.
  std::deque<Spare> all;
  int64_t bytes = 0;
};

}  // namespace

FetchBuffer::FetchBuffer(int64_t size, int64_t most_kept)
    : capacity_(size + (size / 16)), most_kept_(most_kept) {
  SpareBuffers& spares = SpareBuffers::Get();
  std::unique_lock lock(spares.mutex);
  const auto fitting = std::ranges::find_if(spares.all, [&](const SpareBuffers::Spare& spare) {
    return spare.capacity >= size && spare.capacity <= 2 * size;
  });
  if (fitting == spares.all.end()) {
    lock.unlock();
    bytes_ = std::make_unique_for_overwrite<uint8_t[]>(capacity_);
    return;
  }
  capacity_ = fitting->capacity;
  bytes_ = std::move(fitting->bytes);
  spares.bytes -= capacity_;
  spares.all.erase(fitting);
}

FetchBuffer::~FetchBuffer() {
  constexpr size_t kMostSpares = 256;
  std::ignore = Guarded([&] {
    SpareBuffers& spares = SpareBuffers::Get();
    const std::scoped_lock lock(spares.mutex);
    spares.all.push_back({capacity_, std::move(bytes_)});
    spares.bytes += capacity_;
    for (; spares.bytes > most_kept_ || spares.all.size() > kMostSpares; spares.all.pop_front())
      spares.bytes -= spares.all.front().capacity;
    return Status::OK();
  });
}

}  // namespace bowstring
