// Hashing values. Values that are equal in SQL hash alike, whatever their encoding.
#pragma once

#include <cstdint>
#include <span>

#include "vector/vector.h"

namespace bowstring {

// Every bit of the result depends on every bit of `word`, so tables may use any of them.
inline uint64_t HashWord(uint64_t word) {
  const UInt128 product = static_cast<UInt128>(word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
  const uint64_t folded = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  const uint64_t spread = folded * 0xd6e8feb86659fd93;
  return spread ^ (spread >> 32);
}

// Order matters: (1, 2) and (2, 1) differ.
inline uint64_t CombineHashes(uint64_t first, uint64_t second) {
  return (((first << 23) | (first >> 41)) * 0xbf58476d1ce4e5b9) ^ second;
}

uint64_t HashBytes(const char* data, size_t size);

inline uint64_t HashString(const StringRef& text) {
  if (!text.is_inline()) return HashBytes(text.data(), text.size());
  return HashWord(CombineHashes(HashWord(text.head()), text.tail()));
}

// Writes one hash for each row.
void HashVector(const Vector& vector, uint64_t* hashes);

// The same over several columns, of which there is at least one.
void HashRows(std::span<const Vector> columns, uint64_t* hashes);

}  // namespace bowstring
