// The rows of a key are sorted by one inequality, so a binary search finds the first that meets it,
// and all later ones do. A second inequality holds for some of those. A tree over the positions has
// the greatest of its words below each node, so a probe skips every subtree without a match, as in
// a priority search tree (McCreight, 1985). Each match thus costs at most a logarithm, whether the
// bounds are those of a band, of intervals that overlap, or unrelated.
//
// A right semi or anti join needs one match for each right row. There a probe removes from the tree
// the matched rows that it meets, so the time does not grow with the number of pairs. Words only
// ever fall, so threads that race leave a node too great at worst, which costs a needless descent.
#include "execution/join/range_index.h"

#include <atomic>

#include "common/collections.h"
#include "execution/sort/sort_rows.h"
#include "runtime/parallel.h"
#include "runtime/wide_loops.h"

namespace bowstring {
namespace {

// The children of a node are one cache line.
constexpr size_t kFanOutBits = 3;
constexpr size_t kFanOut = 1 << kFanOutBits;
// A block is the positions under one node of this level.
constexpr size_t kBlockLevel = 5;
constexpr size_t kBestAheadBlock = 1 << (kBlockLevel * kFanOutBits);

}  // namespace

Status RangeIndex::Build(const JoinTable& table, const JoinLookup& lookup, const Batch& values,
                         uint8_t* spent, const TaskContext& query, MemoryReservation* memory) {
  RETURN_IF_ERROR(memory->Grow(values.size * kBytesPerRow));
  const OnExit sorting_ends([&] { memory->Shrink(values.size * kBytesPerRow / 2); });
  spent_ = spent;
  size_ = table.starts()[table.is_keyless() ? 1 : values.size];
  order_ = table.order();
  if (!lookup.order.empty()) {
    // The groups are in the order of their heads, and rows without one come last.
    std::vector<Vector> keys;
    if (!table.is_keyless())
      keys.push_back(Vector::Wrap(PhysicalType::kUInt32, values.size, table.row_heads(), nullptr));
    std::vector<SortOrder> how(keys.size());
    Extend(&keys, std::span(values.columns).first(lookup.order.size()));
    for (const OrderKey& key : lookup.order) how.push_back(key.order);
    ASSIGN_OR_RETURN(const auto sorted, SortRows(keys, how, query));
    order_ = Buffer::Copy(sorted.data(), size_ * sizeof(RowIndex));
  }
  const Selection order(order_.as<RowIndex>(), size_);
  if (lookup.sorted) {
    ASSIGN_OR_RETURN(sorted_words_, sorted_.Build(*lookup.sorted, values.columns[0], order, query));
  }
  if (lookup.sifted) {
    ASSIGN_OR_RETURN(Buffer words,
                     sifted_.Build(*lookup.sifted, values.columns.back(), order, query));
    RETURN_IF_ERROR(BuildTree(std::move(words), query));
    return FindBestAhead(table.row_heads(), query);
  }
  if (spent == nullptr) return Status::OK();
  ASSIGN_OR_RETURN(Buffer greatest, FilledInParallel(query, size_ * sizeof(uint64_t), 0xFF));
  return BuildTree(std::move(greatest), query);
}

Status RangeIndex::BuildTree(Buffer leaves, const TaskContext& query) {
  levels_.push_back(std::move(leaves));
  for (size_t size = size_; size > 1;) {
    auto* below = levels_.back().as<uint64_t>();
    // The last node's missing children are in the buffer's padding.
    static_assert(Buffer::kPadding >= kFanOut * sizeof(uint64_t));
    std::fill_n(below + size, kFanOut, 0);
    size = (size + kFanOut - 1) / kFanOut;
    auto* nodes = levels_.emplace_back(Buffer::Of<uint64_t>(size)).as<uint64_t>();
    RETURN_IF_ERROR(InParallelSteps(query, size, kBestAheadBlock, [=](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        nodes[i] = std::ranges::max(std::span(below + (i * kFanOut), kFanOut));
    }));
  }
  return Status::OK();
}

// After its last match, this mostly spares a probe the climb through the tree.
Status RangeIndex::FindBestAhead(const RowIndex* row_heads, const TaskContext& query) {
  best_ahead_ = Buffer::Of<uint64_t>(size_);
  return InParallelSteps(query, size_, kBestAheadBlock, [&](size_t begin, size_t end) {
    uint64_t best = 0;
    RowIndex group = 0;
    for (size_t at = end; at-- > begin;) {
      const RowIndex own = row_heads != nullptr ? row_heads[order()[at]] : 0;
      best = std::max(own == std::exchange(group, own) ? best : 0, levels_[0].as<uint64_t>()[at]);
      best_ahead_.as<uint64_t>()[at] = best;
    }
  });
}

// Several searches take each step together and without branches, so their cache misses overlap.
void RangeIndex::Narrow(const Vector& left, Selection rows, RowIndex* begins,
                        const RowIndex* ends) const {
  constexpr size_t kSearchesAtOnce = 32;
  const Buffer thresholds = Buffer::Of<uint64_t>(left.size());
  sorted_.FindThresholds(left, rows, thresholds.as<uint64_t>());
  const uint64_t* words = sorted_words_.as<uint64_t>();
  for (size_t first = 0; first < rows.size(); first += kSearchesAtOnce) {
    const Selection some = rows.subspan(first, std::min(kSearchesAtOnce, rows.size() - first));
    RunWide([=, by_row = thresholds.as<uint64_t>()] {
      uint64_t wanted[kSearchesAtOnce], low[kSearchesAtOnce], size[kSearchesAtOnce];
      uint64_t middle[kSearchesAtOnce];
      uint64_t longest = 0;
      for (size_t i = 0; i < kSearchesAtOnce; ++i) {
        const RowIndex row = some[std::min(i, some.size() - 1)];
        wanted[i] = by_row[row];
        low[i] = begins[row];
        size[i] = ends[row] - begins[row];
        longest = std::max(longest, size[i]);
      }
      for (; longest > 1; longest -= longest / 2) {
        // In one loop with the loads, the compiler would make branches of the choices.
#pragma GCC unroll 4
        for (size_t i = 0; i < kSearchesAtOnce; ++i) middle[i] = words[low[i] + (size[i] / 2)];
        for (size_t i = 0; i < kSearchesAtOnce; ++i) {
          low[i] += middle[i] < wanted[i] ? size[i] / 2 : 0;
          size[i] -= size[i] / 2;
        }
      }
      for (size_t i = 0; i < some.size(); ++i)
        begins[some[i]] = low[i] + (words[low[i]] < wanted[i] ? 1 : 0);
    });
  }
}

uint64_t RangeIndex::Load(size_t level, size_t node) const {
  return std::atomic_ref(levels_[level].as<uint64_t>()[node]).load(std::memory_order_relaxed);
}

// The first position from `at` whose word reaches the threshold, or `end`.
size_t RangeIndex::NextReaching(size_t at, size_t end, uint64_t threshold) const {
  const bool skips_block = best_ahead_ && best_ahead_.as<uint64_t>()[at] < threshold;
  size_t level = skips_block ? kBlockLevel : 0;
  for (size_t node = skips_block ? (at / kBestAheadBlock) + 1 : at;
       node << (level * kFanOutBits) < end;) {
    if (Load(level, node) >= threshold) {
      if (level-- == 0) return node;
      node *= kFanOut;
      continue;
    }
    for (++node; node % kFanOut == 0 && level + 1 < levels_.size(); ++level) node /= kFanOut;
  }
  return end;
}

void RangeIndex::Remove(size_t at) const {
  uint64_t word = 0;
  for (size_t level = 0;; at /= kFanOut) {
    if (Load(level, at) <= word) return;
    std::atomic_ref(levels_[level].as<uint64_t>()[at]).store(word, std::memory_order_relaxed);
    if (++level == levels_.size()) return;
    for (size_t i = 0; i < kFanOut; ++i)
      word = std::max(word, Load(level - 1, (at - (at % kFanOut)) + i));
  }
}

size_t RangeIndex::Sift(RowIndex* begin, RowIndex end, uint64_t threshold, size_t most,
                        RowIndex* out) const {
  size_t count = 0;
  size_t at = *begin;
  while (at < end && count < most) {
    at = NextReaching(at, end, threshold);
    // Matches come in runs, so the next few are tested without a branch.
    for (const size_t stop = std::min<size_t>(end, at + std::min(kFanOut, most - count)); at < stop;
         ++at) {
      const RowIndex row = order()[at];
      if (spent_ != nullptr && std::atomic_ref(spent_[row]).load(std::memory_order_relaxed) != 0)
        Remove(at);
      out[count] = row;
      count += Load(0, at) >= threshold ? 1 : 0;
    }
  }
  *begin = at;
  return count;
}

}  // namespace bowstring
