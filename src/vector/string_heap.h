// Room for the bytes of long strings.
#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "vector/buffer.h"
#include "vector/string_ref.h"

namespace bowstring {

// An arena: bytes never move, and live until the heap and every owner() taken from it are gone.
class StringHeap {
 public:
  StringHeap() = default;
  StringHeap(const StringHeap&) = delete;
  StringHeap& operator=(const StringHeap&) = delete;
  StringHeap(StringHeap&& other) noexcept { *this = std::move(other); }
  StringHeap& operator=(StringHeap&& other) noexcept;
  ~StringHeap() = default;

  char* Allocate(size_t size) {
    if (size > left_) AddBlock(size);
    char* bytes = next_;
    next_ += size;
    left_ -= size;
    return bytes;
  }

  // A copy of `text`, inline if it is short.
  StringRef Add(std::string_view text) {
    if (text.size() <= StringRef::kInlineSize) return StringRef(text);
    char* bytes = Allocate(text.size());
    std::memcpy(bytes, text.data(), text.size());
    return {bytes, text.size()};
  }

  StringRef Add(const StringRef& text) { return text.is_inline() ? text : Add(text.view()); }

  // Covers later additions too, unless it is null because nothing was allocated yet.
  Owner owner() const { return blocks_; }
  size_t bytes() const { return bytes_; }

 private:
  void AddBlock(size_t at_least);

  std::shared_ptr<std::vector<Buffer>> blocks_;
  char* next_ = nullptr;
  size_t left_ = 0;
  size_t bytes_ = 0;
};

}  // namespace bowstring
