// A vectorized hash table with linear probing, at most half full. The keys are stored apart from
// it, in columns, in the order of their groups. A batch is probed in passes: one loop over the
// hashes finds a candidate group for each row, and then one loop for each column checks the
// candidates. Keys from a small range or a dictionary first go through a CodeCache, which indexes
// groups directly, so most such rows are never hashed.
#include "vector/group_table.h"

#include <bit>

#include <arrow/type.h>

#include "common/collections.h"
#include "runtime/steps.h"
#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

constexpr uint64_t kHashBits = ~uint64_t{UINT32_MAX};

}  // namespace

GroupTable::GroupTable(const std::vector<LogicalType>& types) : size_(types.empty() ? 1 : 0) {
  for (const LogicalType& type : types) keys_.emplace_back(type);
}

void GroupTable::Reserve(size_t groups) {
  if (2 * groups <= capacity_ || keys_.empty()) return;
  if (groups > INT32_MAX)
    throw std::length_error("a thread cannot hold more than 2 billion groups");
  const size_t capacity = std::bit_ceil(2 * groups);
  const Buffer larger = Buffer::Zeroed(capacity * sizeof(uint64_t));
  auto* slots = larger.as<uint64_t>();
  shift_ = 64 - std::countr_zero(capacity);
  InSteps(capacity_, [&](size_t begin, size_t end) {
    for (const uint64_t slot : std::span(slots_.as<uint64_t>() + begin, end - begin)) {
      if (slot == 0) continue;
      size_t at = slot >> shift_;
      while (slots[at] != 0) at = (at + 1) & (capacity - 1);
      slots[at] = slot;
    }
  });
  slots_ = larger;
  capacity_ = capacity;
}

void GroupTable::FindOrAdd(const Batch& keys, RowIndex* groups) {
  const size_t size = keys.size;
  if (keys_.empty() || size == 0) {
    std::fill_n(groups, size, 0);
    return;
  }
  SelectionBuffer code_buffer;
  RowIndex* codes = code_buffer.Reserve(size);
  if (!cache_.Encode(keys.columns, codes)) {
    FindByHash(keys, groups);
    return;
  }
  RowIndex* cached = cache_.slots();
  bool has_misses = false;
  for (size_t row = 0; row < size; ++row)
    has_misses |= (groups[row] = cached[codes[row]]) == kNoRow;
  if (!has_misses) return;

  // Only the first row of each unknown code goes to the hash table.
  constexpr RowIndex kAsked = kNoRow - 1;
  SelectionBuffer misses;
  RowIndex* missed = misses.Reserve(size);
  size_t count = 0;
  for (size_t row = 0; row < size; ++row) {
    RowIndex& slot = cached[codes[row]];
    missed[count] = row;
    count += slot == kNoRow ? 1 : 0;
    slot = std::min(slot, kAsked);
  }
  FindByHash(count == size ? keys : Take(keys, misses.first(count)), groups);
  for (size_t i = 0; i < count; ++i) cached[codes[missed[i]]] = groups[i];
  for (size_t row = 0; row < size; ++row) groups[row] = cached[codes[row]];
}

// Each pass takes the pending rows to a slot that is free or has their hash. New keys are then
// stored and the others compared, a column at a time; those that differ go on from there.
void GroupTable::FindByHash(const Batch& keys, RowIndex* groups) {
  constexpr size_t kPrefetchDistance = 24;
  const size_t size = keys.size;
  Reserve(size_ + size);
  const Buffer hash_buffer = Buffer::Of<uint64_t>(size + kPrefetchDistance);
  auto* hashes = hash_buffer.as<uint64_t>();
  HashRows(keys.columns, hashes);
  SelectionBuffer position_buffer, added_buffer, row_buffer, candidate_buffer, differing;
  RowIndex* positions = position_buffer.Reserve(size + kPrefetchDistance);
  RowIndex* added = added_buffer.Reserve(size);
  RowIndex* rows = row_buffer.Reserve(size);
  RowIndex* candidates = candidate_buffer.Reserve(size);
  for (RowIndex row = 0; row < size; ++row) {
    rows[row] = row;
    positions[row] = hashes[row] >> shift_;
  }
  std::fill_n(positions + size, kPrefetchDistance, 0);

  auto* slots = slots_.as<uint64_t>();
  const size_t mask = capacity_ - 1;
  for (size_t pending = size; pending > 0;) {
    size_t added_count = 0, compared = 0, next_group = size_;
    for (size_t i = 0; i < pending; ++i) {
      const RowIndex row = rows[i];
      __builtin_prefetch(slots + positions[row + kPrefetchDistance]);
      const uint64_t tag = hashes[row] & kHashBits;
      size_t at = positions[row];
      while (slots[at] != 0 && (slots[at] & kHashBits) != tag) at = (at + 1) & mask;
      if (slots[at] == 0) {
        groups[row] = next_group++;
        slots[at] = tag | next_group;
        added[added_count++] = row;
      } else {
        positions[row] = (at + 1) & mask;
        candidates[compared] = groups[row] = static_cast<RowIndex>(slots[at]) - 1;
        rows[compared++] = row;
      }
    }
    size_ = next_group;
    const Buffer matches = Buffer::Filled(compared, 1);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (added_count == size)
        keys_[i].Append(keys.columns[i]);
      else if (added_count > 0)
        keys_[i].Append(keys.columns[i], {added, added_count});
      MatchRows(keys.columns[i], {rows, compared}, keys_[i].View(), {candidates, compared},
                matches.as<uint8_t>());
    }
    pending = SelectZero(matches.as<uint8_t>(), compared, differing.Reserve(compared));
    for (size_t i = 0; i < pending; ++i) rows[i] = rows[differing.data()[i]];
  }
}

void GroupTable::Seal() {
  slots_ = {};
  cache_ = {};
}

size_t GroupTable::bytes() const {
  size_t bytes = slots_.size() + cache_.bytes();
  for (const ColumnBuilder& key : keys_) bytes += key.bytes();
  return bytes;
}

Batch GroupTable::keys() const {
  return {Map(keys_, [](const ColumnBuilder& key) { return key.View(); }), size_};
}

}  // namespace bowstring
