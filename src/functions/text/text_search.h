// Finding one text in another, in time that is linear in both.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bowstring {

// Looks for two of the needle's bytes at 16 places at a time, and compares only where both fit.
inline size_t FindText(std::string_view text, std::string_view needle) {
  // Each comparison may take the needle's length, which the C library's two-way search avoids.
  constexpr size_t kLongNeedle = 64;
  if (needle.size() > kLongNeedle) {
    const void* found = memmem(text.data(), text.size(), needle.data(), needle.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data()
                            : std::string_view::npos;
  }
  using Block = signed char __attribute__((vector_size(16)));
  const size_t last = needle.size() - 1;
  if (needle.size() < 2 || text.size() < last + sizeof(Block)) return text.find(needle);
  const size_t final_block = text.size() - last - sizeof(Block);
  for (size_t at = 0;; at = std::min(at + sizeof(Block), final_block)) {
    Block first_bytes, last_bytes;
    std::memcpy(&first_bytes, text.data() + at, sizeof(Block));
    std::memcpy(&last_bytes, text.data() + at + last, sizeof(Block));
    const Block both = (first_bytes == static_cast<signed char>(needle[0])) &
                       (last_bytes == static_cast<signed char>(needle[last]));
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(both);
    for (size_t half = 0; half < 2; ++half) {
      for (uint64_t hits = halves[half] & 0x0101010101010101; hits != 0; hits &= hits - 1) {
        const size_t start = at + (8 * half) + (std::countr_zero(hits) / 8);
        if (text.substr(start).starts_with(needle)) return start;
      }
    }
    if (at == final_block) return std::string_view::npos;
  }
}

}  // namespace bowstring
