#include "vector/string_heap.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "runtime/large_values.h"

namespace bowstring {

StringHeap& StringHeap::operator=(StringHeap&& other) noexcept {
  blocks_ = std::move(other.blocks_);
  next_ = std::exchange(other.next_, nullptr);
  left_ = std::exchange(other.left_, 0);
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

void StringHeap::AddBlock(size_t at_least) {
  constexpr size_t kSmallest = 256;
  // The blocks of a heap that keeps growing are large enough to be accounted for.
  const size_t largest = bytes_ < 8 * kLargeBytes ? kLargeBytes : 2 * kLargeBytes;
  if (at_least > StringRef::kMaxSize) throw std::length_error("a string is longer than 2 GiB");
  const size_t size = std::max(at_least, std::clamp(bytes_, kSmallest, largest));
  if (blocks_ == nullptr) blocks_ = std::make_shared<std::vector<Buffer>>();
  next_ = blocks_->emplace_back(Buffer::Allocate(size)).as<char>();
  left_ = size;
  bytes_ += size;
}

}  // namespace bowstring
