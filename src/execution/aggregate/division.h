// Dividing the threads' groups by hash, so that parts of the result can be merged independently.
#pragma once

#include <span>
#include <vector>

#include "vector/vector.h"

namespace bowstring {

// One thread's groups.
struct Division {
  struct Part {
    std::vector<RowIndex> groups;
    // Bits of each group's hash that did not choose the part.
    std::vector<uint32_t> tags;
  };

  // `keys` has a row for each group. Without columns, all go to the first part.
  static Division Of(const Batch& keys, size_t part_count);

  std::vector<Part> parts;
  // For each group, whether it stayed in its part. Empty where all are known to.
  std::vector<uint8_t> needs_merge;
};

// Takes out of a part the groups that no other thread can have. With keys that are sorted or
// nearly unique, that is most of them. The keys of each division must be distinct, and its
// `needs_merge` all zero at first.
void DropLoneGroups(std::span<Division> divisions, size_t part);

}  // namespace bowstring
