#include "vector/string_heap.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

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
  constexpr size_t kLargest = 1 << 20;
  if (at_least > StringRef::kMaxSize) throw std::length_error("a string is longer than 2 GiB");
  left_ = std::max(at_least, std::clamp(bytes_, kSmallest, kLargest));
  if (blocks_ == nullptr) blocks_ = std::make_shared<std::vector<Buffer>>();
  next_ = blocks_->emplace_back(Buffer::Allocate(left_)).as<char>();
  bytes_ += left_;
}

}  // namespace bowstring
