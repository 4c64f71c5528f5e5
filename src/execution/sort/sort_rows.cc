// Sorting in memory by normalized keys, most significant word first.
//
// A key of any type is cut into 64-bit words that compare, as unsigned integers, the way the key
// does. Pairs of a word and a row number are sorted with Highway's vectorized quicksort (Blacher,
// Giesen, Sanders and Wassenberg, "Vectorized and performance-portable Quicksort", 2022). Each
// range of equal words becomes a new task, for the key's next word or else for the next key, so
// later words are read only for ties. The row number is the low half of a pair, which makes the
// sort stable.
//
// For several threads, a large input is first split around sampled pivots into ranges of the word,
// which are then sorted independently and need no merge.
#include "execution/sort/sort_rows.h"

#include <bit>
#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

#include "runtime/parallel.h"
#include "runtime/steps.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// `hi` is the word and `lo` the row, which breaks ties.
using Entry = hwy::uint128_t;
using Entries = std::span<Entry>;

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr size_t kBytesPerWord = 7;

// SIMD sorts this many in some tens of milliseconds, during which a query cannot stop.
constexpr size_t kMostSortedAtOnce = 1 << 20;

void ForEach(Entries entries, const auto& visit) {
  InSteps(entries.size(), [&](size_t begin, size_t end) {
    for (Entry& entry : entries.subspan(begin, end - begin)) visit(entry);
  });
}

template <typename T>
uint64_t WordOf(const T& value, size_t depth) {
  if constexpr (std::is_same_v<T, StringRef>) {
    // Seven bytes, then how many there are, or eight if more follow.
    const size_t left = value.size() - (depth * kBytesPerWord);
    uint64_t bytes = 0;
    if (left >= sizeof(bytes) || (value.is_inline() && depth == 0)) {
      std::memcpy(&bytes, value.data() + (depth * kBytesPerWord), sizeof(bytes));
    } else {
      std::memcpy(&bytes, value.data() + (depth * kBytesPerWord), left);
    }
    return (__builtin_bswap64(bytes) & ~uint64_t{0xFF}) | std::min(left, kBytesPerWord + 1);
  } else if constexpr (std::is_same_v<T, Interval>) {
    return WordOf(value.TotalNanos(), depth);
  } else if constexpr (std::is_same_v<T, Int128>) {
    return depth == 0 ? static_cast<uint64_t>(value >> 64) ^ kSignBit
                      : static_cast<uint64_t>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    if (std::isnan(value)) return UINT64_MAX;
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kSignBit : 0);
  }
}

// Lists and structs are replaced by their ranks.
Vector Ranks(const Vector& values) {
  std::vector<RowIndex> rows = AllRows(values.size());
  std::ranges::sort(rows, [&](RowIndex a, RowIndex b) {
    CountStep();
    return CompareRows(values, a, values, b) < 0;
  });
  Vector ranks = Vector::Allocate(PhysicalType::kUInt32, values.size());
  auto* rank = ranks.mutable_values<uint32_t>();
  for (size_t i = 1; i < rows.size(); ++i) {
    CountStep();
    rank[rows[i]] =
        rank[rows[i - 1]] + (CompareRows(values, rows[i - 1], values, rows[i]) != 0 ? 1 : 0);
  }
  ranks.AddNullsOf(values);
  return ranks;
}

class Sorter {
 public:
  // Entries that are equal before word `depth` of key `key`, in the order of their rows.
  struct Task {
    Entries entries;
    size_t key = 0;
    size_t depth = 0;
    bool has_words = false;
  };

  Sorter(std::span<const Vector> keys, std::span<const SortOrder> order) : order_(order) {
    for (const Vector& key : keys) keys_.push_back(IsScalar(key.type()) ? key : Ranks(key));
  }

  void Finish(Task first) const {
    std::vector<Task> tasks = {first};
    for (size_t unchecked = 0; !tasks.empty();) {
      Task task = tasks.back();
      tasks.pop_back();
      if ((unchecked += task.entries.size()) > kStepsPerStop) {
        unchecked = 0;
        CheckCancelled();
      }
      if (!task.has_words) LoadWords(&task, &tasks);
      SortByWord(task.entries);
      AddTies(task, &tasks);
    }
  }

  // Cuts a large task into some that threads can share, by ranges of its word.
  std::vector<Task> Divide(Task whole, size_t parts) const {
    std::vector<Task> large = {whole}, small;
    const size_t most = std::min(2 * ((whole.entries.size() / parts) + 1), kMostSortedAtOnce);
    while (!large.empty()) {
      Task task = large.back();
      large.pop_back();
      if (task.entries.size() <= most) {
        small.push_back(task);
        continue;
      }
      if (!task.has_words) LoadWords(&task, &large);
      if (task.entries.empty()) continue;
      const uint64_t pivot = MedianWord(task.entries);
      const auto [below, equal] = Split(task.entries, pivot);
      for (const Entries side : {task.entries.first(below), task.entries.subspan(below + equal)})
        large.push_back({side, task.key, task.depth, true});
      AddTies({task.entries.subspan(below, equal), task.key, task.depth}, &large);
    }
    return small;
  }

 private:
  static uint64_t MedianWord(Entries entries) {
    std::array<uint64_t, 63> sample{};
    for (size_t i = 0; i < sample.size(); ++i)
      sample[i] = entries[i * entries.size() / sample.size()].hi;
    std::ranges::sort(sample);
    return sample[sample.size() / 2];
  }

  // A stable partition in three. Gives how many are below the pivot, and how many equal to it.
  static std::pair<size_t, size_t> Split(Entries entries, uint64_t pivot) {
    size_t below = 0, equal = 0;
    ForEach(entries, [&](const Entry& entry) {
      below += entry.hi < pivot ? 1 : 0;
      equal += entry.hi == pivot ? 1 : 0;
    });
    if (equal == entries.size()) return {below, equal};
    const Buffer buffer = Buffer::Of<Entry>(entries.size() - below + 1);
    Entry* low = entries.data();
    Entry* middle = buffer.as<Entry>();
    Entry* high = middle + equal;
    ForEach(entries, [&](const Entry entry) {
      Entry* target = entry.hi == pivot ? middle : high;
      *(entry.hi < pivot ? low : target) = entry;
      low += entry.hi < pivot ? 1 : 0;
      middle += entry.hi == pivot ? 1 : 0;
      high += entry.hi > pivot ? 1 : 0;
    });
    ForEach({buffer.as<Entry>(), entries.size() - below},
            [&](const Entry entry) { *low++ = entry; });
    return {below, equal};
  }

  // The NULLs are set apart first, as a task for the next key.
  void LoadWords(Task* task, std::vector<Task>* tasks) const {
    const Vector& key = keys_[task->key];
    const SortOrder order = order_[task->key];
    Entries& entries = task->entries;
    if (const uint8_t* valid = task->depth == 0 ? key.validity() : nullptr) {
      ForEach(entries, [&](Entry& entry) {
        entry.hi = (valid[entry.lo] != 0) == order.nulls_first ? 1 : 0;
      });
      const size_t leading = Split(entries, 1).first;
      const Entries nulls = order.nulls_first ? entries.first(leading) : entries.subspan(leading);
      entries = order.nulls_first ? entries.subspan(leading) : entries.first(leading);
      if (nulls.size() > 1 && task->key + 1 < keys_.size())
        tasks->push_back({nulls, task->key + 1});
    }
    VisitScalarType(key.type(), [&, flip = order.descending ? UINT64_MAX : 0,
                                 depth = task->depth]<typename T>() {
      const T* values = key.values<T>();
      ForEach(entries, [=](Entry& entry) { entry.hi = WordOf(values[entry.lo], depth) ^ flip; });
    });
  }

  static void SortByWord(Entries entries) {
    constexpr size_t kFewEntries = 8;
    if (std::ranges::is_sorted(entries, {}, &Entry::hi)) return;
    if (entries.size() > kFewEntries) {
      hwy::VQSort(entries.data(), entries.size(), hwy::SortAscending());
    } else {
      std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
        return a.hi != b.hi ? a.hi < b.hi : a.lo < b.lo;
      });
    }
  }

  void AddTies(const Task& task, std::vector<Task>* tasks) const {
    const PhysicalType type = keys_[task.key].type();
    const bool is_last_key = task.key + 1 == keys_.size();
    if (is_last_key && WidthOf(type) <= sizeof(uint64_t)) return;
    const Entries entries = task.entries;
    for (size_t begin = 0, end = 1; begin < entries.size(); begin = end++) {
      while (end < entries.size() && entries[end].hi == entries[begin].hi) ++end;
      if (end - begin == 1) continue;
      const uint64_t word = order_[task.key].descending ? ~entries[begin].hi : entries[begin].hi;
      const bool goes_on = type == PhysicalType::kString
                               ? (word & 0xFF) > kBytesPerWord
                               : WidthOf(type) > sizeof(uint64_t) && task.depth == 0;
      if (goes_on)
        tasks->push_back({entries.subspan(begin, end - begin), task.key, task.depth + 1});
      else if (!is_last_key)
        tasks->push_back({entries.subspan(begin, end - begin), task.key + 1});
    }
  }

  std::vector<Vector> keys_;
  std::span<const SortOrder> order_;
};

}  // namespace

Result<std::vector<RowIndex>> SortRows(std::span<const Vector> keys,
                                       std::span<const SortOrder> order, const TaskContext& query) {
  constexpr size_t kWorthThreads = 65'536;
  const size_t size = keys[0].size();
  const Buffer buffer = Buffer::Of<Entry>(size);
  const Entries entries(buffer.as<Entry>(), size);
  ForEach(entries, [&](Entry& entry) { entry.lo = &entry - entries.data(); });
  const Sorter sorter(keys, order);
  if (size <= (query.threads() > 1 ? kWorthThreads : kMostSortedAtOnce)) {
    sorter.Finish({entries});
  } else {
    auto tasks = sorter.Divide({entries}, (3 * query.threads() / 2) + 1);
    std::ranges::sort(tasks, std::greater(),
                      [](const Sorter::Task& task) { return task.entries.size(); });
    RETURN_IF_ERROR(ParallelFor(query, tasks.size(), [&](size_t i) {
      sorter.Finish(tasks[i]);
      return query.CheckRunning();
    }));
  }
  std::vector<RowIndex> rows;
  rows.reserve(size);
  ForEach(entries, [&](const Entry& entry) { rows.push_back(entry.lo); });
  return rows;
}

}  // namespace bowstring
