// The build side's rows, chained by key.
#pragma once

#include <memory>
#include <vector>

#include "execution/join/key_filter.h"
#include "runtime/task_context.h"

namespace bowstring {

// There are three layouts. One dense integer key uses a perfect hash: a bitmap over the key range,
// where a key's rank among the set bits is the number of its chain, and each chain has exactly one
// value. Other keys use a chained hash table, whose chains have candidates to compare. Without
// keys, all rows are one chain.
class JoinTable {
 public:
  struct Key {
    Vector values;  // Flat.
    LogicalType type;
    bool nulls_equal;
  };

  Status Build(std::vector<Key> keys, size_t rows, const TaskContext& query,
               MemoryReservation* memory);

  // Writes the first row of each probe row's chain, or kNoRow. The keys are flat.
  void FindChains(std::span<const Vector> keys, size_t size, RowIndex* first) const;

  // The next row of each row's chain, or kNoRow. Null if no chain has two rows.
  const RowIndex* links() const { return links_.as<RowIndex>(); }

  // Whether every row of a chain matches.
  bool is_exact() const { return bitmap_ != nullptr || keys_.empty(); }
  // If not: clears matches[i] unless the keys of the pair are equal.
  void Match(std::span<const Vector> keys, Selection probe_rows, Selection build_rows,
             uint8_t* matches) const;

  // Null if it would not pay.
  std::shared_ptr<const VectorFilter> FilterOf(size_t key) const;

 private:
  void BuildRanked();
  Status BuildHashed(const TaskContext& query);

  std::vector<Key> keys_;
  size_t rows_ = 0;
  Buffer links_;
  // Ranked: the bits before each word of the bitmap, and the first row of each value.
  std::shared_ptr<const KeyFilter> bitmap_;
  Buffer ranks_;
  Buffer heads_;
  // Hashed: each bucket has its first row plus one, and above it a bit for each row's hash.
  Buffer buckets_;
  size_t mask_ = 0;
};

}  // namespace bowstring
