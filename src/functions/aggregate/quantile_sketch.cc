// A stack of compactors, after Manku, Rajagopalan and Lindsay, "Approximate Medians and other
// Quantiles in One Pass and with Limited Memory" (1998). A value at level h stands for 2^h rows. A
// full level is sorted, and every other value of it moves up.
//
// That moves any rank by at most 2^h, and happens at most n / (kCapacity * 2^h) times. So each
// level that has been full adds at most n / kCapacity to the error, however sketches were merged,
// and 40 levels, which hold 2^52 rows, stay within 1%. Taking the odd and the even values in turn
// makes most of the errors cancel.
#include "functions/aggregate/quantile_sketch.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>

#include "common/collections.h"
#include "functions/aggregate/grouped_rows.h"
#include "functions/aggregate/state_accumulator.h"

namespace bowstring {
namespace {

constexpr size_t kCapacity = 4096;
// The level of the least and the greatest value, which are kept aside and stand for no rows.
constexpr int8_t kAside = -1;

// `Held` is how a vector holds a value.
template <typename Held>
class QuantileSketch {
 public:
  static constexpr bool kIsText = std::is_same_v<Held, StringRef>;
  using Item = std::conditional_t<kIsText, std::string, Held>;

  void Add(const Held& value) {
    Put(0, Own(value));
    if (levels_[0].size() >= kCapacity) Compact();
  }

  void Merge(const QuantileSketch& other) {
    other.ForEach([&](int8_t level, const Item& item) { Put(level, item); });
    Compact();
  }

  // Follow it with Compact.
  void Put(int8_t level, Item item) {
    if (level == kAside) {
      Widen(item);
      return;
    }
    if (std::cmp_greater_equal(level, levels_.size())) levels_.resize(level + 1);
    std::vector<Item>& items = levels_[level];
    bytes_ += BytesOf(item) - (items.capacity() * sizeof(Item));
    items.push_back(std::move(item));
    bytes_ += items.capacity() * sizeof(Item);
  }

  void Compact() {
    for (size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].size() < kCapacity) continue;
      CheckCancelled();
      std::vector<Item> items = std::exchange(levels_[level], {});
      bytes_ -= items.capacity() * sizeof(Item);
      for (const Item& item : items) bytes_ -= BytesOf(item);
      Sort(items);
      Widen(items.front());
      Widen(items.back());
      const size_t offset = (turns_ >> level) & 1;
      turns_ ^= uint64_t{1} << level;
      for (size_t i = 0; i + 1 < items.size(); i += 2) Put(level + 1, std::move(items[i + offset]));
      if (items.size() % 2 == 1) Put(level, std::move(items.back()));
    }
  }

  // Calls visit(level, item).
  void ForEach(const auto& visit) const {
    for (const Item& item : ends_) visit(kAside, item);
    for (size_t level = 0; level < levels_.size(); ++level) {
      for (const Item& item : levels_[level]) visit(level, item);
    }
  }

  // Null if it has seen no rows.
  const Item* Find(const Quantile& quantile) const {
    std::vector<std::pair<const Item*, size_t>> weighted;
    size_t count = 0;
    ForEach([&](int8_t level, const Item& item) {
      count += weighted.emplace_back(&item, level == kAside ? 0 : size_t{1} << level).second;
    });
    if (count == 0) return nullptr;
    CountStep(weighted.size());
    std::ranges::sort(weighted, Less(),
                      [](const auto& entry) -> const Item& { return *entry.first; });
    size_t position = quantile.Discrete(count);
    if (position == 0) return weighted.front().first;
    if (position == count - 1) return weighted.back().first;
    auto entry = weighted.begin();
    for (; position >= entry->second; ++entry) position -= entry->second;
    return entry->first;
  }

  size_t heap_bytes() const { return bytes_ + (levels_.capacity() * sizeof(std::vector<Item>)); }

  static Item Own(const Held& value) {
    if constexpr (kIsText) {
      return Item(value.view());
    } else {
      return value;
    }
  }

 private:
  struct Less {
    bool operator()(const Item& a, const Item& b) const { return SqlLess(a, b); }
  };

  static void Sort(std::span<Item> items) {
    if constexpr (std::is_arithmetic_v<Item> && sizeof(Item) >= sizeof(int16_t)) {
      const auto nans = std::ranges::partition(items, [](Item item) { return !std::isnan(item); });
      hwy::VQSort(items.data(), items.size() - nans.size(), hwy::SortAscending());
    } else {
      std::ranges::sort(items, Less());
    }
  }

  static size_t BytesOf([[maybe_unused]] const Item& item) {
    if constexpr (kIsText) return item.size();
    return 0;
  }

  void Widen(const Item& item) {
    if (ends_.empty()) ends_.assign(2, item);
    if (SqlLess(item, ends_[0])) ends_[0] = item;
    if (SqlLess(ends_[1], item)) ends_[1] = item;
  }

  std::vector<std::vector<Item>> levels_;
  // The least and the greatest of the values that have been compacted.
  std::vector<Item> ends_;
  // A bit for each level: whether its odd values move up next.
  uint64_t turns_ = 0;
  size_t bytes_ = 0;
};

// Nulls where an item is null.
template <typename Held, typename Item>
Vector ToVector(PhysicalType type, const std::vector<const Item*>& items) {
  Vector vector = Vector::Allocate(type, items.size());
  StringHeap heap;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i] == nullptr) {
      vector.SetNull(i);
    } else if constexpr (QuantileSketch<Held>::kIsText) {
      vector.mutable_values<Held>()[i] = heap.Add(Text(*items[i]));
    } else {
      vector.mutable_values<Held>()[i] = *items[i];
    }
  }
  vector.KeepAlive(heap.owner());
  return vector;
}

template <typename Held>
class Sketches : public StateAccumulator<QuantileSketch<Held>, Held> {
 public:
  using State = QuantileSketch<Held>;
  using Item = State::Item;

  Sketches(const LogicalType& type, const Quantile& quantile)
      : StateAccumulator<State, Held>([physical = type.physical(),
                                       quantile](std::span<const State> sketches) {
          return ToVector<Held>(
              physical, Map(sketches, [&](const State& sketch) { return sketch.Find(quantile); }));
        }),
        type_(type) {}

  std::optional<LogicalType> state_type() const override {
    return GroupedRows::ListType({type_, LogicalType(TypeId::kTinyInt)});
  }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    GroupedRows rows;
    std::vector<const Item*> items;
    std::vector<int8_t> levels;
    for (const State& sketch : std::span(this->states() + first, count)) {
      const auto offset = static_cast<uint32_t>(items.size());
      sketch.ForEach([&](int8_t level, const Item& item) {
        items.push_back(&item);
        levels.push_back(level);
      });
      rows.groups.push_back({offset, static_cast<uint32_t>(items.size() - offset)});
    }
    rows.columns = {ToVector<Held>(type_.physical(), items),
                    Vector::Uninitialized(PhysicalType::kInt8, levels.size())};
    std::ranges::copy(levels, rows.columns[1].template mutable_values<int8_t>());
    return rows.ToLists();
  }

  Status ImportStates(const Vector& states, Selection groups) override {
    const GroupedRows rows = GroupedRows::FromLists(states);
    for (size_t i = 0; i < groups.size(); ++i) {
      this->Change(this->states()[groups[i]], [&](State& sketch) {
        const ListRef list = rows.groups[i];
        for (size_t row = list.offset; row < list.offset + list.size; ++row)
          sketch.Put(rows.columns[1].At<int8_t>(row), State::Own(rows.columns[0].At<Held>(row)));
        sketch.Compact();
      });
    }
    return Status::OK();
  }

 private:
  LogicalType type_;
};

}  // namespace

std::unique_ptr<Accumulator> MakeQuantileSketch(const LogicalType& type, const Quantile& quantile) {
  return VisitScalarType(type.physical(), [&]<typename T>() -> std::unique_ptr<Accumulator> {
    return std::make_unique<Sketches<T>>(type, quantile);
  });
}

}  // namespace bowstring
