// A flag for each row, in a bit and a half, that can be counted and searched.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vector/vector.h"

namespace bowstring {

class RankedBits {
 public:
  // Each byte is 0 or 1.
  void Append(std::span<const uint8_t> flags);

  RowIndex size() const { return size_; }
  size_t bytes() const { return words_.capacity() * (sizeof(uint64_t) + sizeof(RowIndex)); }

  bool operator[](RowIndex row) const { return ((words_[row / 64] >> (row % 64)) & 1) != 0; }

  // How many rows before `row` are flagged. It may be size().
  RowIndex Rank(RowIndex row) const;
  // The flagged row that has `rank` others before it, or size() if there is none.
  RowIndex Select(size_t rank) const;

 private:
  // There is always a word for the row after the last.
  std::vector<uint64_t> words_{0};
  // The flags before each word.
  std::vector<RowIndex> ranks_{0};
  RowIndex size_ = 0;
};

}  // namespace bowstring
