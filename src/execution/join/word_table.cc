#include "execution/join/word_table.h"

#include <atomic>
#include <bit>
#include <thread>

#include "execution/join/key_words.h"
#include "runtime/parallel.h"
#include "vector/hash.h"

namespace bowstring {
namespace {

// The top bit of a slot's row stays set until a word whose first slot this is has gone further. So
// most words that are missing cost one slot. A table of too many rows to spare the bit does
// without.
RowIndex NoOverflowBit(size_t capacity) { return capacity < kNoRow - 4 ? RowIndex{1} << 31 : 0; }

}  // namespace

Status WordTable::Allocate(size_t rows, const TaskContext& query, MemoryReservation* memory) {
  capacity_ = std::max(2 * rows, std::min(16 * rows, kCachedSlots)) + 1;
  RETURN_IF_ERROR(memory->Grow(capacity_ * sizeof(Slot)));
  return FilledInParallel(query, capacity_ * sizeof(Slot), 0xFF).Value(&slots_);
}

void WordTable::ForEachHome(const uint64_t* words, size_t size, const auto& visit) const {
  constexpr size_t kPrefetchDistance = 24;
  const Slot* slots = slots_.as<Slot>();
  const Buffer buffer = Buffer::Of<size_t>(size);
  size_t* __restrict homes = buffer.as<size_t>();
  for (size_t i = 0, capacity = capacity_; i < size; ++i)
    homes[i] = (static_cast<UInt128>(HashWord(words[i])) * capacity) >> 64;
  size_t i = 0;
  for (; capacity_ > kCachedSlots + 1 && i + kPrefetchDistance < size; ++i) {
    // The next few slots may be in a second cache line.
    __builtin_prefetch(slots + homes[i + kPrefetchDistance]);
    __builtin_prefetch(&slots[homes[i + kPrefetchDistance] + 2].row);
    visit(i, homes[i]);
  }
  for (; i < size; ++i) visit(i, homes[i]);
}

void WordTable::Claim(const uint64_t* words, size_t size, RowIndex first, RowIndex* owners) {
  // In a slot whose word is being written.
  constexpr RowIndex kBusy = kNoRow - 1;
  const auto claim = [slots = slots_.as<Slot>(), capacity = capacity_,
                      flag = NoOverflowBit(capacity_)](uint64_t word, RowIndex row, size_t home) {
    for (size_t at = home;; at = at + 1 < capacity ? at + 1 : 0) {
      const std::atomic_ref owner(slots[at].row);
      RowIndex seen = owner.load(std::memory_order_acquire);
      if (seen == kNoRow && owner.compare_exchange_strong(seen, kBusy, std::memory_order_acquire)) {
        slots[at].word = std::bit_cast<std::array<uint32_t, 2>>(word);
        owner.store(row | flag, std::memory_order_release);
        if (at != home)
          std::atomic_ref(slots[home].row).fetch_and(~flag, std::memory_order_relaxed);
        return row;
      }
      for (; seen == kBusy; seen = owner.load(std::memory_order_acquire)) std::this_thread::yield();
      if (std::bit_cast<uint64_t>(slots[at].word) == word) return seen & ~flag;
    }
  };
  ForEachHome(words, size, [=](size_t i, size_t home) {
    owners[i] = words[i] == kNoWord ? kNoRow : claim(words[i], first + i, home);
  });
}

void WordTable::Find(const uint64_t* words, size_t size, RowIndex* owners) const {
  const Slot* slots = slots_.as<Slot>();
  const size_t capacity = capacity_;
  const RowIndex flag = NoOverflowBit(capacity);
  ForEachHome(words, size, [=](size_t i, size_t at) {
    // All ones or zero, so that only a word that has to go further takes a branch.
    const auto differs = [&] {
      return -static_cast<RowIndex>(std::bit_cast<uint64_t>(slots[at].word) != words[i]);
    };
    const auto is_empty = [&] { return -static_cast<RowIndex>(slots[at].row == kNoRow); };
    if (((slots[at].row & flag) | ~differs()) == 0) {
      while ((differs() & ~is_empty()) != 0) at = at + 1 < capacity ? at + 1 : 0;
    }
    owners[i] = (slots[at].row & ~flag) | differs() | is_empty();
  });
}

}  // namespace bowstring
