// A hash set of the elements of one list at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/steps.h"
#include "vector/vector.h"

namespace bowstring {

// Lists, with a hash of each of their elements.
struct HashedLists {
  // `given` is flat or constant.
  explicit HashedLists(const Vector& given);

  const Vector& elements() const { return lists.children()[0]; }

  Vector lists;
  std::vector<uint64_t> hashes;
};

class ElementSet {
 public:
  // `source` must outlive the set.
  explicit ElementSet(const HashedLists& source) : source_(source) {}

  // Empties the set, and makes room for this many elements.
  void Reset(size_t size);
  // Gives the first equal element that was added, which is this one if it is new.
  RowIndex Add(RowIndex element);
  // Makes it the set of a list's elements. That is free if it is so already, as for a constant.
  void Assign(ListRef list);

  // The equal of an element of other lists, or kNoRow.
  RowIndex Find(const HashedLists& other, RowIndex element) {
    return slots_[SlotFor(other, element)];
  }

 private:
  size_t SlotFor(const HashedLists& other, RowIndex element);

  const HashedLists& source_;
  // Open addressing, at most half full.
  std::vector<RowIndex> slots_;
  // What Assign was last given, or an offset of kNoRow.
  ListRef assigned_{kNoRow, 0};
  StepCounter steps_;
};

}  // namespace bowstring
