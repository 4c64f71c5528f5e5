// What lets a small INSERT check a key without a scan of the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <arrow/type_fwd.h>

#include "common/error.h"
#include "vector/vector.h"

namespace bowstring {

// A set of the hashes of one key's values, by linear probing. The low bits of a hash choose its
// slot, which holds the high 32. The set does not grow, as the low bits are not kept.
class KeyHashes {
 public:
  // With room for half as many again as `rows`, or more. `columns` are the key's.
  KeyHashes(std::vector<int> columns, size_t rows);

  bool HasRoomFor(size_t rows) const { return 4 * (size_ + rows) <= 3 * slots_.size(); }
  // `rows` has all columns of the table's `schema`. There must be room for them.
  Status Add(const arrow::Schema& schema, const arrow::RecordBatch& rows);

  // False only if none of the values was added. One with a NULL in it equals no other.
  bool MayHaveAny(const Batch& values) const;

 private:
  // The slot that has the hash, or else the free one for it.
  size_t FindSlot(uint64_t hash) const;

  std::vector<int> columns_;
  // Its size is a power of two. A free slot holds 0.
  std::vector<uint32_t> slots_;
  size_t size_ = 0;
};

}  // namespace bowstring
