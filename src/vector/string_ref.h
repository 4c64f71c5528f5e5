// A string in 16 bytes: Arrow's string view, with a pointer in place of buffer and offset.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bowstring {

// Up to 12 bytes are held inline, padded with zeros. A longer string keeps its first four bytes
// and points at the whole, which the vector's heap keeps alive.
class StringRef {
 public:
  static constexpr size_t kInlineSize = 12;
  static constexpr size_t kMaxSize = INT32_MAX;

  StringRef() = default;

  StringRef(const char* data, size_t size) {
    if (size > kInlineSize) {
      head_ = size | (Load<uint32_t>(data) << 32);
      tail_ = std::bit_cast<uint64_t>(data);
    } else if (size >= 4) {
      head_ = size | (Load<uint32_t>(data) << 32);
      if (size >= 8) {
        tail_ = Load<uint64_t>(data + size - 8) >> (8 * (kInlineSize - size));
      } else {
        tail_ = Load<uint32_t>(data + size - 4) >> (8 * (8 - size));
      }
    } else if (size > 0) {
      const uint64_t bytes = Load<uint8_t>(data) |
                             (Load<uint8_t>(data + (size / 2)) << (8 * (size / 2))) |
                             (Load<uint8_t>(data + size - 1) << (8 * (size - 1)));
      head_ = size | (bytes << 32);
    }
  }

  explicit StringRef(std::string_view text) : StringRef(text.data(), text.size()) {}

  // The same without branches, for when 12 bytes from `data` can be read whatever `size` is.
  static StringRef FromPadded(const char* data, size_t size) {
    const size_t in_head = std::min<size_t>(size, 4);
    const size_t in_tail = std::min(size, kInlineSize) - in_head;
    const uint64_t tail_mask = ((uint64_t{1} << (4 * in_tail)) << (4 * in_tail)) - 1;
    const uint64_t tail = Load<uint64_t>(data + 4) & tail_mask;
    StringRef ref;
    ref.head_ = size | ((Load<uint32_t>(data) & ((uint64_t{1} << (8 * in_head)) - 1)) << 32);
    ref.tail_ = size > kInlineSize ? std::bit_cast<uint64_t>(data) : tail;
    return ref;
  }

  size_t size() const { return static_cast<uint32_t>(head_); }
  bool is_inline() const { return size() <= kInlineSize; }

  // For an inline string these point into this object, so they are refused on temporaries.
  const char* data() const& {
    return is_inline() ? reinterpret_cast<const char*>(this) + 4
                       : std::bit_cast<const char*>(tail_);
  }
  std::string_view view() const& { return {data(), size()}; }
  const char* data() const&& = delete;
  std::string_view view() const&& = delete;

  // Size and first four bytes; then the other eight, or the pointer.
  uint64_t head() const { return head_; }
  uint64_t tail() const { return tail_; }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    if (a.head_ != b.head_) return false;
    if (a.tail_ == b.tail_) return true;
    return !a.is_inline() && std::memcmp(a.data(), b.data(), a.size()) == 0;
  }

  // Bytewise.
  friend bool operator<(const StringRef& a, const StringRef& b) {
    if (a.prefix() != b.prefix()) return a.prefix() < b.prefix();
    return a.view() < b.view();
  }

 private:
  template <typename T>
  static uint64_t Load(const char* data) {
    T word;
    std::memcpy(&word, data, sizeof(T));
    return word;
  }

  uint32_t prefix() const { return __builtin_bswap32(static_cast<uint32_t>(head_ >> 32)); }

  uint64_t head_ = 0;
  uint64_t tail_ = 0;
};

static_assert(sizeof(StringRef) == 16 && std::endian::native == std::endian::little);

}  // namespace bowstring
