// The keys of a row become one word (key_words.h), and the words decide the layout:
//
//   direct   Most words of a small range occur. A word is the position of its head in an array.
//   ranked   Few of them do. A bitmap has those, and a word's rank among them is the position.
//   hashed   Anything else is in a WordTable.
//
// A hashed word may be that of two keys. The key that comes second then takes the next word that
// is free, and a probe follows the same steps. So Find is exact, and no pair is compared again.
//
// Threads race to make their rows heads, and it does not matter which wins. Only if two rows have
// one key are the rows then sorted by head, so that the rows of a key lie side by side, as in
// Birler et al., "Simple, Efficient, and Robust Hash Tables for Join Processing" (2024).
#include "execution/join/join_table.h"

#include <atomic>
#include <bit>
#include <numeric>

#include "runtime/parallel.h"
#include "runtime/steps.h"
#include "runtime/wide_loops.h"
#include "vector/select.h"

namespace bowstring {
namespace {

// The number of rows of a key from which it is crowded.
size_t CrowdedRows(const TaskContext& query) { return std::min<size_t>(16, query.batch_size()); }
// One key of so many rows is a crowd however rare the others are, as every left row may have it.
constexpr size_t kRowsOfHeavyKey = 256;

}  // namespace

Status JoinTable::Build(std::shared_ptr<const BuildRows> rows,
                        const std::vector<KeyWords::Key>& keys, Detail detail,
                        OperatorMemory* memory) {
  constexpr size_t kHashedBytesPerRow = 24;
  rows_ = std::move(rows);
  if (keys.empty()) return BuildKeyless(detail, memory);
  RETURN_IF_ERROR(words_.Measure(*rows_, keys));
  // The join has made sure of room for a hash table, and a sparse bitmap takes more.
  const size_t bitmap_bytes = words_.limit() / 4;
  const bool is_dense =
      words_.IsDense(rows_->size()) &&
      (bitmap_bytes <= kHashedBytesPerRow * rows_->size() || memory->HasRoomFor(bitmap_bytes));
  ASSIGN_OR_RETURN(const size_t keyed,
                   is_dense ? BuildDense(detail, memory) : BuildHashed(detail, memory));
  if (detail == Detail::kPresence || keyed == distinct_) {
    memory->Shrink(std::exchange(row_heads_, {}).size());
    return Status::OK();
  }
  if (is_dense) {
    RETURN_IF_ERROR(memory->Grow(rows_->size() * sizeof(RowIndex)));
    row_heads_ = Buffer::Of<RowIndex>(rows_->size());
    RETURN_IF_ERROR(rows_->ForEachPiece([&](const BuildRows::Piece& piece) {
      Find(rows_->Read(words_.columns(), piece).columns, piece.size,
           row_heads_.as<RowIndex>() + piece.first);
      return Status::OK();
    }));
  }
  return detail == Detail::kGroups ? GroupRows(memory) : Status::OK();
}

Status JoinTable::BuildKeyless(Detail detail, MemoryReservation* memory) {
  const size_t size = rows_->size();
  distinct_ = std::min<size_t>(size, 1);
  if (size < 2 || detail == Detail::kPresence) return Status::OK();
  RETURN_IF_ERROR(memory->Grow(size * sizeof(RowIndex)));
  const RowIndex starts[] = {0, static_cast<RowIndex>(size)};
  starts_ = Buffer::Copy(starts, sizeof(starts));
  order_ = Buffer::Of<RowIndex>(size);
  is_crowded_ = size >= CrowdedRows(rows_->query());
  return rows_->ForEachPiece([order = order_.as<RowIndex>()](const BuildRows::Piece& piece) {
    std::iota(order + piece.first, order + piece.first + piece.size, piece.first);
    return Status::OK();
  });
}

Result<size_t> JoinTable::BuildDense(Detail detail, MemoryReservation* memory) {
  constexpr size_t kDirectCellsPerRow = 4;
  constexpr size_t kAlwaysDirect = 4096;
  constexpr size_t kPrefetchDistance = 16;
  const TaskContext& query = rows_->query();
  const bool is_direct = detail != Detail::kPresence &&
                         words_.limit() <= (kDirectCellsPerRow * rows_->size()) + kAlwaysDirect;
  if (!is_direct) {
    RETURN_IF_ERROR(memory->Grow(words_.limit() / 4));
    ASSIGN_OR_RETURN(bitmap_, words_.MakeBitmap(*rows_));
    RETURN_IF_ERROR(RankBitmap());
    if (detail == Detail::kPresence) return rows_->size();
  }
  const size_t cells = is_direct ? words_.limit() : distinct_;
  RETURN_IF_ERROR(memory->Grow(cells * sizeof(RowIndex)));
  ASSIGN_OR_RETURN(heads_, FilledInParallel(query, (cells + 1) * sizeof(RowIndex), 0xFF));
  auto* heads = heads_.as<RowIndex>();
  std::atomic<size_t> keyed = 0;
  RETURN_IF_ERROR(rows_->ForEachPiece([&keyed, this, heads, cells](BuildRows::Piece piece) {
    const Buffer buffer = words_.Encode(*rows_, piece);
    auto* at = buffer.as<uint64_t>();
    ToCells(at, piece.size);
    size_t count = 0;
    for (size_t i = 0; i < piece.size; ++i) {
      if (i + kPrefetchDistance < piece.size) __builtin_prefetch(heads + at[i + kPrefetchDistance]);
      if (at[i] == cells) continue;
      ++count;
      // Reading first keeps the cache line of a frequent key shared between threads.
      const std::atomic_ref head(heads[at[i]]);
      if (head.load(std::memory_order_relaxed) == kNoRow)
        head.store(piece.first + i, std::memory_order_relaxed);
    }
    keyed += count;
    return Status::OK();
  }));
  if (!is_direct) return keyed.load();
  std::atomic<size_t> unused = 0;
  RETURN_IF_ERROR(InParallelSteps(query, cells, 1 << 18, [&](size_t begin, size_t end) {
    unused += std::count(heads + begin, heads + end, kNoRow);
  }));
  distinct_ = cells - unused;
  return keyed.load();
}

Status JoinTable::RankBitmap() {
  constexpr size_t kStep = 1 << 15;
  const size_t cells = bitmap_.size() / sizeof(uint64_t);
  const uint64_t* bits = bitmap_.as<uint64_t>();
  ranks_ = Buffer::Of<RowIndex>(cells);
  std::vector<size_t> before((cells / kStep) + 2);
  RETURN_IF_ERROR(InParallelSteps(rows_->query(), cells, kStep, [&](size_t begin, size_t end) {
    size_t count = 0;
    for (size_t i = begin; i < end; ++i) count += std::popcount(bits[i]);
    before[(begin / kStep) + 1] = count;
  }));
  std::partial_sum(before.begin(), before.end(), before.begin());
  distinct_ = before.back();
  return InParallelSteps(rows_->query(), cells, kStep, [&](size_t begin, size_t end) {
    auto* ranks = ranks_.as<RowIndex>();
    for (size_t i = begin, rank = before[begin / kStep]; i < end; ++i)
      ranks[i] = std::exchange(rank, rank + std::popcount(bits[i]));
  });
}

void JoinTable::ToCells(uint64_t* words, size_t size) const {
  RunWide([=, limit = words_.limit(), bits = bitmap_.as<uint64_t>(), ranks = ranks_.as<RowIndex>(),
           last = distinct_] {
    for (size_t i = 0; i < size; ++i) words[i] = std::min(words[i], limit);
    if (bits == nullptr) return;
    for (size_t i = 0; i < size; ++i) {
      // The word's own bit comes to the top, above those before it.
      const uint64_t upto = bits[words[i] / 64] << (63 - (words[i] % 64));
      const uint64_t rank = ranks[words[i] / 64] + std::popcount(upto) - uint64_t{1};
      words[i] = last + ((rank - last) & -(upto >> 63));
    }
  });
}

Result<size_t> JoinTable::BuildHashed(Detail detail, MemoryReservation* memory) {
  RETURN_IF_ERROR(hashed_.Allocate(rows_->size(), rows_->query(), memory));
  if (detail != Detail::kPresence) {
    RETURN_IF_ERROR(memory->Grow(rows_->size() * sizeof(RowIndex)));
    row_heads_ = Buffer::Of<RowIndex>(rows_->size());
  }
  std::atomic<size_t> keyed = 0, distinct = 0;
  RETURN_IF_ERROR(rows_->ForEachPiece([&](BuildRows::Piece piece) {
    const Buffer words = words_.Encode(*rows_, piece);
    SelectionBuffer own, later;
    RowIndex* heads =
        row_heads_ ? row_heads_.as<RowIndex>() + piece.first : own.Reserve(piece.size);
    hashed_.Claim(words.as<uint64_t>(), piece.size, piece.first, heads);
    RowIndex* rows = later.Reserve(piece.size);
    size_t firsts = 0, count = 0;
    for (RowIndex i = 0; i < piece.size; ++i) {
      const size_t is_first = heads[i] == piece.first + i ? 1 : 0;
      firsts += is_first;
      rows[count] = i;
      count += (heads[i] != kNoRow ? 1 : 0) - is_first;
    }
    keyed += firsts + count;
    if (hashes_keys()) {
      SettleCollisions(rows_->Read(words_.columns(), piece).columns, words.as<uint64_t>(),
                       later.first(count), heads, [&](uint64_t word, RowIndex i) {
                         hashed_.Claim(&word, 1, piece.first + i, heads + i);
                         firsts += heads[i] == piece.first + i ? 1 : 0;
                       });
    }
    distinct += firsts;
    return Status::OK();
  }));
  distinct_ = distinct;
  return keyed.load();
}

// Compares the `unsure` rows with their heads. For one that differs, `retry` writes the head of
// each next word, until that is right or there is none.
void JoinTable::SettleCollisions(std::span<const Vector> keys, const uint64_t* words,
                                 Selection unsure, RowIndex* heads,
                                 const std::function<void(uint64_t, RowIndex)>& retry) const {
  const auto match = [&](Selection rows, Selection with, uint8_t* matches) {
    for (size_t i = 0; i < keys.size(); ++i)
      rows_->Match(words_.columns()[i], keys[i], rows, with, matches);
  };
  if (unsure.empty()) return;
  SelectionBuffer buffer;
  RowIndex* picked = buffer.Reserve(unsure.size());
  for (size_t i = 0; i < unsure.size(); ++i) picked[i] = heads[unsure[i]];
  const Buffer matches = Buffer::Filled(unsure.size(), 1);
  match(unsure, buffer.first(unsure.size()), matches.as<uint8_t>());
  for (const RowIndex i : buffer.first(SelectZero(matches.as<uint8_t>(), unsure.size(), picked))) {
    const RowIndex row = unsure[i];
    uint8_t is_settled = 0;
    for (uint64_t word = words[row]; is_settled == 0;) {
      CountStep();
      word = (word + 1) & (kNoWord >> 1);
      retry(word, row);
      is_settled = 1;
      if (heads[row] != kNoRow) match({&row, 1}, {heads + row, 1}, &is_settled);
    }
  }
}

void JoinTable::Find(std::span<const Vector> keys, size_t size, RowIndex* __restrict heads) const {
  if (is_keyless() || is_empty()) {
    std::fill_n(heads, size, is_empty() ? kNoRow : 0);
    return;
  }
  const Buffer buffer = Buffer::Of<uint64_t>(size);
  auto* words = buffer.as<uint64_t>();
  words_.Encode(keys, words);
  if (const RowIndex* cells = heads_.as<RowIndex>()) {
    ToCells(words, size);
#pragma GCC unroll 4
    for (size_t row = 0; row < size; ++row) heads[row] = cells[words[row]];
    return;
  }
  if (bitmap_) {
    RunWide([=, bits = bitmap_.as<uint64_t>(), limit = words_.limit()] {
      for (size_t row = 0; row < size; ++row) {
        const uint64_t bit = std::min(words[row], limit);
        heads[row] = static_cast<RowIndex>((bits[bit / 64] >> (bit % 64)) & 1) - 1;
      }
    });
    return;
  }
  hashed_.Find(words, size, heads);
  if (!hashes_keys()) return;
  SelectionBuffer found;
  RowIndex* rows = found.Reserve(size);
  size_t count = 0;
  for (RowIndex row = 0; row < size; ++row) {
    rows[count] = row;
    count += heads[row] != kNoRow ? 1 : 0;
  }
  SettleCollisions(keys, words, found.first(count), heads,
                   [&](uint64_t word, RowIndex row) { hashed_.Find(&word, 1, heads + row); });
}

// A stable radix sort in two steps: into partitions by the head's high bits, and then each
// partition by counting.
Status JoinTable::GroupRows(MemoryReservation* memory) {
  struct Entry {
    RowIndex head;
    RowIndex row;
  };
  const TaskContext& query = rows_->query();
  const size_t size = rows_->size();
  RETURN_IF_ERROR(memory->Grow(size * (sizeof(Entry) + (2 * sizeof(RowIndex)))));
  const int shift = std::bit_width(std::max(size / 128, 2 * query.batch_size()));
  const size_t partitions = (size >> shift) + 1;
  const size_t step = 16 * query.batch_size();
  // For each step of the rows, how many go to each partition, and then where.
  std::vector<std::vector<RowIndex>> places((size + step - 1) / step);
  const RowIndex* heads = row_heads();
  RETURN_IF_ERROR(InParallelSteps(query, size, step, [&](size_t begin, size_t end) {
    places[begin / step].resize(partitions);
    RowIndex* counts = places[begin / step].data();
    for (const RowIndex head : std::span(heads + begin, heads + end)) {
      if (head != kNoRow) ++counts[size_t{head} >> shift];
    }
  }));
  std::vector<RowIndex> firsts(partitions + 1);
  for (size_t partition = 0, at = 0; partition < partitions; firsts[++partition] = at) {
    for (auto& counts : places) at += std::exchange(counts[partition], at);
  }
  const Buffer buffer = Buffer::Of<Entry>(size);
  auto* entries = buffer.as<Entry>();
  RETURN_IF_ERROR(InParallelSteps(query, size, step, [&](size_t begin, size_t end) {
    RowIndex* next = places[begin / step].data();
    for (RowIndex row = begin; row < end; ++row) {
      if (heads[row] != kNoRow) entries[next[size_t{heads[row]} >> shift]++] = {heads[row], row};
    }
  }));

  starts_ = Buffer::Of<RowIndex>(size + 1);
  order_ = Buffer::Of<RowIndex>(size);
  std::atomic<uint64_t> squares = 0;
  std::atomic<bool> has_heavy_key = false;
  RETURN_IF_ERROR(
      InParallelSteps(query, size + 1, size_t{1} << shift, [&](size_t low, size_t high) {
        auto* starts = starts_.as<RowIndex>();
        auto* order = order_.as<RowIndex>();
        const RowIndex first = firsts[low >> shift];
        const std::span own(entries + first, entries + firsts[(low >> shift) + 1]);
        std::fill(starts + low, starts + high, 0);
        for (const Entry entry : own) ++starts[entry.head];
        uint64_t sum = 0;
        RowIndex most = 0;
        for (size_t head = low, end = first; head < high; ++head) {
          sum += uint64_t{starts[head]} * starts[head];
          most = std::max(most, starts[head]);
          starts[head] = end += starts[head];
        }
        squares += sum;
        if (most >= kRowsOfHeavyKey) has_heavy_key = true;
        // From the last row to the first, which moves each group's end back to its start.
        InSteps(own.size(), [&](size_t begin, size_t end) {
          for (size_t i = own.size() - begin; i-- > own.size() - end;)
            order[--starts[own[i].head]] = own[i].row;
        });
      }));
  is_crowded_ = has_heavy_key || squares >= CrowdedRows(query) * firsts.back();
  memory->Shrink(size * sizeof(Entry));
  return Status::OK();
}

Result<std::shared_ptr<const VectorFilter>> JoinTable::FilterOf(size_t key,
                                                                const LogicalType& type) const {
  if (words_.matches_null(key)) return nullptr;
  return KeyFilter::Make(*rows_, words_.OfKey(key), type, distinct_,
                         words_.columns().size() == 1 ? bitmap_ : Buffer());
}

}  // namespace bowstring
