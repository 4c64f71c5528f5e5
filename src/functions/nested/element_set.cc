#include "functions/nested/element_set.h"

#include <bit>

#include "functions/nested/list_util.h"
#include "vector/compare.h"
#include "vector/hash.h"

namespace bowstring {

HashedLists::HashedLists(const Vector& given) : lists(WithOwnElements(given)) {
  CheckGrowth(hashes, elements().size());
  hashes.resize(elements().size());
  InSteps(hashes.size(), [&](size_t begin, size_t end) {
    HashVector(elements().Slice(begin, end - begin), hashes.data() + begin);
  });
}

void ElementSet::Reset(size_t size) {
  const size_t capacity = std::bit_ceil((2 * size) + 1);
  CheckRoom(capacity * sizeof(RowIndex));
  slots_.assign(capacity, kNoRow);
  assigned_ = {kNoRow, 0};
}

RowIndex ElementSet::Add(RowIndex element) {
  RowIndex& slot = slots_[SlotFor(source_, element)];
  if (slot == kNoRow) slot = element;
  return slot;
}

void ElementSet::Assign(ListRef list) {
  if (list.offset == assigned_.offset && list.size == assigned_.size) return;
  Reset(list.size);
  for (uint32_t i = 0; i < list.size; ++i) Add(list.offset + i);
  assigned_ = list;
}

size_t ElementSet::SlotFor(const HashedLists& other, RowIndex element) {
  const uint64_t hash = other.hashes[element];
  const size_t mask = slots_.size() - 1;
  for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
    steps_.Add(1);
    const RowIndex held = slots_[slot];
    if (held == kNoRow || (source_.hashes[held] == hash &&
                           CompareRows(source_.elements(), held, other.elements(), element) == 0))
      return slot;
  }
}

}  // namespace bowstring
