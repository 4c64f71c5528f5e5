// The hashed layout follows Leis, Boncz, Kemper and Neumann, "Morsel-Driven Parallelism" (2014).
// The number of rows is known, so the table never grows. Threads push rows onto the chains with a
// compare-and-swap, and the spare bits of each bucket are a small Bloom filter of its chain.
#include "execution/join/join_table.h"

#include <atomic>
#include <numeric>

#include "common/collections.h"
#include "runtime/parallel.h"
#include "runtime/steps.h"
#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {
namespace {

constexpr size_t kPrefetchDistance = 16;
constexpr uint64_t kRowBits = UINT32_MAX;

// Lets most probes without a match end at the bucket.
uint64_t TagOf(uint64_t hash) {
  return (uint64_t{1} << (32 + (hash >> 59))) | (uint64_t{1} << (32 + ((hash >> 54) & 31)));
}

RowIndex RankOf(const uint64_t* words, const RowIndex* ranks, uint64_t bit) {
  return ranks[bit / 64] + std::popcount(words[bit / 64] & ((uint64_t{1} << (bit % 64)) - 1));
}

}  // namespace

Status JoinTable::Build(std::vector<Key> keys, size_t rows, const TaskContext& query,
                        MemoryReservation* memory) {
  keys_ = std::move(keys);
  rows_ = rows;
  if (rows >= kNoRow)
    return Error(ErrorCode::kLimitExceeded, "a join cannot hold more than 4 billion rows")
        .ToStatus();
  if (keys_.empty()) {
    if (rows < 2) return Status::OK();
    RETURN_IF_ERROR(memory->Grow(rows * sizeof(RowIndex)));
    links_ = Buffer::Of<RowIndex>(rows);
    std::iota(links_.as<RowIndex>(), links_.as<RowIndex>() + rows, 1);
    links_.as<RowIndex>()[rows - 1] = kNoRow;
    return Status::OK();
  }
  const Key& first = keys_[0];
  if (keys_.size() == 1 && (!first.nulls_equal || first.values.validity() == nullptr)) {
    bitmap_ = KeyFilter::Make(first.values, first.type, true);
  }
  if (bitmap_ != nullptr) {
    RETURN_IF_ERROR(memory->Grow((2 * bitmap_->bytes()) + (2 * rows * sizeof(RowIndex))));
    BuildRanked();
    return Status::OK();
  }
  mask_ = std::bit_ceil(rows + (rows / 2) + 1) - 1;
  RETURN_IF_ERROR(memory->Grow(((mask_ + 1) * sizeof(uint64_t)) + (rows * sizeof(RowIndex))));
  return BuildHashed(query);
}

void JoinTable::BuildRanked() {
  const std::span<const uint64_t> words = bitmap_->words();
  ranks_ = Buffer::Of<RowIndex>(words.size());
  auto* ranks = ranks_.as<RowIndex>();
  RowIndex distinct = 0;
  for (size_t i = 0; i < words.size(); ++i)
    ranks[i] = std::exchange(distinct, distinct + std::popcount(words[i]));

  heads_ = Buffer::Filled((distinct + 1) * sizeof(RowIndex), 0xFF);
  if (distinct < rows_) links_ = Buffer::Of<RowIndex>(rows_);
  const Vector& keys = keys_[0].values;
  VisitIntegerType(keys.type(), [&, heads = heads_.as<RowIndex>(), links = links_.as<RowIndex>(),
                                 low = bitmap_->low()]<typename T>() {
    const T* values = keys.values<T>();
    const uint8_t* valid = keys.validity();
    // From the last row to the first, so that each chain is in the order of the input.
    InSteps(rows_, [=, rows = rows_](size_t begin, size_t end) {
      for (RowIndex row = rows - begin; row-- > rows - end;) {
        if (valid != nullptr && valid[row] == 0) continue;
        RowIndex& head =
            heads[RankOf(words.data(), ranks, static_cast<uint64_t>(values[row]) - low)];
        if (links != nullptr) links[row] = head;
        head = row;
      }
    });
  });
}

Status JoinTable::BuildHashed(const TaskContext& query) {
  constexpr size_t kRowsPerTask = 16'384;
  buckets_ = Buffer::Zeroed((mask_ + 1) * sizeof(uint64_t));
  links_ = Buffer::Of<RowIndex>(rows_);
  return ParallelFor(query, (rows_ + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    const size_t first = task * kRowsPerTask;
    const size_t count = std::min(kRowsPerTask, rows_ - first);
    const auto slices = Map(keys_, [&](const Key& key) { return key.values.Slice(first, count); });
    std::vector<uint64_t> hashes(count);
    HashRows(slices, hashes.data());
    // A NULL key matches nothing, unless NULLs are equal, so its row joins no chain.
    Vector usable = Vector::Wrap(PhysicalType::kBool, count, nullptr, nullptr);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (!keys_[i].nulls_equal) usable.AddNullsOf(slices[i]);
    }
    auto* buckets = buckets_.as<uint64_t>();
    for (size_t i = count; i-- > 0;) {
      if (i >= kPrefetchDistance)
        __builtin_prefetch(buckets + (hashes[i - kPrefetchDistance] & mask_), 1);
      if (usable.IsNull(i)) continue;
      const std::atomic_ref bucket(buckets[hashes[i] & mask_]);
      uint64_t seen = bucket.load(std::memory_order_relaxed);
      while (!bucket.compare_exchange_weak(seen,
                                           (seen & ~kRowBits) | TagOf(hashes[i]) | (first + i + 1),
                                           std::memory_order_relaxed)) {
      }
      // An empty bucket has 0, which wraps round to kNoRow.
      links_.as<RowIndex>()[first + i] = static_cast<RowIndex>(seen) - 1;
    }
    return query.CheckRunning();
  });
}

void JoinTable::FindChains(std::span<const Vector> keys, size_t size,
                           RowIndex* __restrict first) const {
  if (keys_.empty()) {
    std::fill_n(first, size, rows_ > 0 ? 0 : kNoRow);
    return;
  }
  if (bitmap_ != nullptr) {
    VisitIntegerType(
        keys[0].type(), [&, low = bitmap_->low(), range = bitmap_->range()]<typename T>() {
          const T* values = keys[0].values<T>();
          const uint64_t* words = bitmap_->words().data();
          const RowIndex* ranks = ranks_.as<RowIndex>();
          const RowIndex* heads = heads_.as<RowIndex>();
          for (size_t row = 0; row < size; ++row) {
            // Without branches: a key out of range goes to the last bit, which is never set.
            const uint64_t bit = std::min(static_cast<uint64_t>(values[row]) - low, range);
            const auto present = static_cast<RowIndex>((words[bit / 64] >> (bit % 64)) & 1);
            first[row] = heads[RankOf(words, ranks, bit) * present] | (present - 1);
          }
        });
  } else {
    const Buffer buffer = Buffer::Of<uint64_t>(size);
    auto* hashes = buffer.as<uint64_t>();
    HashRows(keys, hashes);
    const uint64_t* buckets = buckets_.as<uint64_t>();
    for (size_t row = 0; row < size; ++row) {
      if (row + kPrefetchDistance < size)
        __builtin_prefetch(buckets + (hashes[row + kPrefetchDistance] & mask_));
      const uint64_t bucket = buckets[hashes[row] & mask_];
      first[row] = (~bucket & TagOf(hashes[row])) == 0 ? static_cast<RowIndex>(bucket) - 1 : kNoRow;
    }
  }
  // A NULL in a ranked key has an arbitrary value. A hashed one is told apart by Match.
  if (const uint8_t* valid = bitmap_ != nullptr ? keys[0].validity() : nullptr) {
    for (size_t row = 0; row < size; ++row) first[row] |= static_cast<RowIndex>(valid[row]) - 1;
  }
}

void JoinTable::Match(std::span<const Vector> keys, Selection probe_rows, Selection build_rows,
                      uint8_t* matches) const {
  for (size_t i = 0; i < keys_.size(); ++i)
    MatchRows(keys[i], probe_rows, keys_[i].values, build_rows, matches);
}

std::shared_ptr<const VectorFilter> JoinTable::FilterOf(size_t key) const {
  // A larger Bloom filter is no quicker to test than the table itself.
  constexpr size_t kMostBloomKeys = 1 << 20;
  if (bitmap_ != nullptr) return bitmap_;
  if (keys_[key].nulls_equal && keys_[key].values.validity() != nullptr) return nullptr;
  return KeyFilter::Make(keys_[key].values, keys_[key].type, rows_ > kMostBloomKeys);
}

}  // namespace bowstring
