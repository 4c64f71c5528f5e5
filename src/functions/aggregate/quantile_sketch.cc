// A stack of compactors, after Manku, Rajagopalan and Lindsay, "Approximate Medians and other
// Quantiles in One Pass and with Limited Memory" (1998). A value at level h stands for 2^h rows. A
// full level is sorted, and every other value of it moves up.
//
// That moves any rank by at most 2^h, and happens at most n / (kCapacity * 2^h) times. So each
// level that has been full adds at most n / kCapacity to the error, however sketches were merged,
// and 39 levels, which hold 2^51 rows, stay within 1%. Taking the odd and the even values in turn
// makes most of the errors cancel. Most of the time would go to the lowest levels, so the first
// sends one of the middle two of every eight values three levels up, at four times that error.
//
// All numbers of up to 64 bits share one sketch, as their order keys.
#include "functions/aggregate/quantile_sketch.h"

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hwy/contrib/sort/vqsort.h>

#include "common/collections.h"
#include "functions/aggregate/group_sorter.h"
#include "functions/aggregate/grouped_rows.h"
#include "functions/aggregate/order_words.h"
#include "functions/aggregate/state_accumulator.h"
#include "vector/take.h"

namespace bowstring {
namespace {

constexpr size_t kCapacity = 4096;
// The level of the least and the greatest value, which are kept aside and stand for no rows.
constexpr int8_t kAside = -1;

// `Held` is how a vector holds a value, or uint64_t for keys.
template <typename Held>
class QuantileSketch {
 public:
  static constexpr bool kIsText = std::is_same_v<Held, StringRef>;
  using Item = std::conditional_t<kIsText, std::string, Held>;

  void Add(const Held& value) {
    if (levels_.empty()) levels_.resize(1);
    Push(&levels_[0], Own(value));
    if (levels_[0].size() >= kCapacity) Compact();
  }

  // As Add for each, for values that own no memory.
  void AddAll(std::span<const Item> items) {
    if (levels_.empty()) levels_.resize(1);
    while (!items.empty()) {
      std::vector<Item>& lowest = levels_[0];
      const size_t count = std::min(items.size(), kCapacity - lowest.size());
      bytes_ -= lowest.capacity() * sizeof(Item);
      Extend(&lowest, items.first(count));
      bytes_ += lowest.capacity() * sizeof(Item);
      items = items.subspan(count);
      Compact();
    }
  }

  void Merge(const QuantileSketch& other) {
    for (const Item& item : other.ends_) Widen(item);
    levels_.resize(std::max(levels_.size(), other.levels_.size()));
    for (size_t level = 0; level < other.levels_.size(); ++level) {
      for (const Item& item : other.levels_[level]) Push(&levels_[level], item);
    }
    Compact();
  }

  // Follow it with Compact.
  [[gnu::noinline]] void Put(int8_t level, Item item) {
    if (level == kAside) {
      Widen(item);
      return;
    }
    if (std::cmp_greater_equal(level, levels_.size())) levels_.resize(level + 1);
    Push(&levels_[level], std::move(item));
  }

  [[gnu::noinline]] void Compact() {
    for (size_t level = 0; level < levels_.size(); ++level) {
      if (levels_[level].size() < kCapacity) continue;
      CheckCancelled();
      std::vector<Item> items = std::exchange(levels_[level], {});
      bytes_ -= items.capacity() * sizeof(Item);
      for (const Item& item : items) bytes_ -= BytesOf(item);
      Sort(items);
      Widen(items.front());
      Widen(items.back());
      const size_t rise = level == 0 ? 3 : 1;
      const size_t stride = size_t{1} << rise;
      const size_t offset = (stride / 2) - 1 + ((turns_ >> level) & 1);
      turns_ ^= uint64_t{1} << level;
      levels_.resize(std::max(levels_.size(), level + rise + 1));
      size_t i = 0;
      for (; i + stride <= items.size(); i += stride)
        Push(&levels_[level + rise], std::move(items[i + offset]));
      for (; i < items.size(); ++i) Put(level, std::move(items[i]));
    }
  }

  // Calls visit(level, item).
  void ForEach(const auto& visit) const {
    for (const Item& item : ends_) visit(kAside, item);
    for (size_t level = 0; level < levels_.size(); ++level) {
      for (const Item& item : levels_[level]) visit(level, item);
    }
  }

  // Appends the values that the quantiles are made of, which are null if it has seen no rows.
  [[gnu::noinline]] void Find(const Quantiles& quantiles, std::vector<const Item*>* found) const {
    if constexpr (std::is_same_v<Item, uint64_t>) {
      if (levels_.size() == 1) return FindExactly(quantiles, found);
    }
    using Entry = std::pair<const Item*, size_t>;
    std::vector<Entry> entries;
    ForEach([&](int8_t level, const Item& item) {
      entries.emplace_back(&item, level == kAside ? 0 : size_t{1} << level);
    });
    CountStep(entries.size());
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return SqlLess(*a.first, *b.first); });
    // Each entry's weight becomes the position after the last row that it stands for.
    size_t count = 0;
    for (Entry& entry : entries) entry.second = count += entry.second;
    std::vector<size_t> positions;
    quantiles.Locate(count, &positions, nullptr);
    CheckGrowth(*found, quantiles.width());
    if (count == 0) found->resize(found->size() + quantiles.width());
    for (const size_t position : positions) {
      auto entry = std::ranges::upper_bound(entries, position, {}, &Entry::second);
      if (position == count - 1) entry = entries.end() - 1;
      found->push_back(position == 0 ? entries.front().first : entry->first);
    }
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
  // For keys of which none has been compacted, so that each stands for one row.
  void FindExactly(const Quantiles& quantiles, std::vector<const Item*>* found) const {
    const std::vector<Item>& keys = levels_[0];
    std::vector<size_t> positions;
    quantiles.Locate(keys.size(), &positions, nullptr);
    std::vector<size_t> ascending = positions;
    std::sort(ascending.begin(), ascending.end());
    std::vector<RowIndex> rows = AllRows(keys.size());
    GroupSorter(Vector::Wrap(PhysicalType::kUInt64, keys.size(), keys.data(), nullptr))
        .Select(rows, ascending);
    CheckGrowth(*found, positions.size());
    for (const size_t position : positions) found->push_back(&keys[rows[position]]);
  }

  void Push(std::vector<Item>* items, Item item) {
    bytes_ += BytesOf(item) - (items->capacity() * sizeof(Item));
    items->push_back(std::move(item));
    bytes_ += items->capacity() * sizeof(Item);
  }

  static void Sort(std::span<Item> items) {
    if constexpr (std::is_same_v<Item, uint64_t>) {
      // A higher level mostly has two sorted runs, which a merge without branches joins.
      const auto second = std::ranges::is_sorted_until(items);
      if (!std::is_sorted(second, items.end())) {
        hwy::VQSort(items.data(), items.size(), hwy::SortAscending());
        return;
      }
      const std::vector<Item> first(items.begin(), second);
      size_t a = 0, b = first.size(), next = 0;
      while (a < first.size() && b < items.size()) {
        const Item x = first[a], y = items[b];
        items[next++] = std::min(x, y);
        a += static_cast<size_t>(x <= y);
        b += static_cast<size_t>(x > y);
      }
      std::ranges::copy(std::span(first).subspan(a), items.data() + next);
    } else {
      std::sort(items.begin(), items.end(),
                [](const Item& a, const Item& b) { return SqlLess(a, b); });
    }
  }

  static size_t BytesOf([[maybe_unused]] const Item& item) {
    if constexpr (kIsText) return item.size();
    return 0;
  }

  void Widen(const Item& item) {
    while (ends_.size() < 2) ends_.push_back(Item(item));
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
class Sketches : public StateAccumulator {
 public:
  using State = QuantileSketch<Held>;
  using Item = State::Item;

  // `type` is that of the values, or UBIGINT for keys.
  Sketches(LogicalType type, Quantiles quantiles)
      : StateAccumulator(kStateFunctions<State, Held>, nullptr),
        type_(std::move(type)),
        quantiles_(std::move(quantiles)) {}

  Result<Vector> Finish(size_t first, size_t count) const override {
    std::vector<const Item*> found;
    for (const State& sketch : std::span(states<State>() + first, count))
      sketch.Find(quantiles_, &found);
    Vector picked = ToVector<Held>(type_.physical(), found);
    if constexpr (std::is_same_v<Held, uint64_t>)
      picked = FromOrderKeys(picked, quantiles_.value_type().physical());
    return quantiles_.Finish(picked, {});
  }

  std::optional<LogicalType> state_type() const override {
    return GroupedRows::ListType({type_, LogicalType(TypeId::kTinyInt)});
  }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    GroupedRows rows;
    std::vector<const Item*> items;
    std::vector<int8_t> levels;
    for (const State& sketch : std::span(states<State>() + first, count)) {
      const auto offset = static_cast<uint32_t>(items.size());
      sketch.ForEach([&](int8_t level, const Item& item) {
        items.push_back(&item);
        levels.push_back(level);
      });
      rows.groups.push_back({offset, static_cast<uint32_t>(items.size() - offset)});
    }
    rows.columns = {ToVector<Held>(type_.physical(), items),
                    Vector::Uninitialized(PhysicalType::kInt8, levels.size())};
    std::ranges::copy(levels, rows.columns[1].mutable_values<int8_t>());
    return rows.ToLists();
  }

  Status ImportStates(const Vector& states, Selection groups) override {
    const GroupedRows rows = GroupedRows::FromLists(states);
    for (size_t i = 0; i < groups.size(); ++i) {
      State& sketch = this->states<State>()[groups[i]];
      ChangeState(sketch, heap_bytes(), [&] {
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
  Quantiles quantiles_;
};

class KeySketches : public Sketches<uint64_t> {
 public:
  explicit KeySketches(const Quantiles& quantiles)
      : Sketches(LogicalType(TypeId::kUBigInt), quantiles) {}

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    return Sketches::Update(std::array{ToOrderKeys(arguments[0])}, groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    const Vector keys = ToOrderKeys(arguments[0]);
    if (keys.validity() != nullptr) return Sketches::UpdateOneGroup({&keys, 1}, groups);
    State& sketch = states<State>()[groups[0]];
    ChangeState(sketch, heap_bytes(),
                [&] { sketch.AddAll({keys.values<uint64_t>(), keys.size()}); });
    return Status::OK();
  }
};

}  // namespace

bool HasQuantileSketch(PhysicalType type) {
  return HasOrderKey(type) || type == PhysicalType::kInt128 || type == PhysicalType::kInterval ||
         type == PhysicalType::kString;
}

std::unique_ptr<Accumulator> MakeQuantileSketch(const Quantiles& quantiles) {
  const LogicalType& type = quantiles.value_type();
  switch (type.physical()) {
    case PhysicalType::kInt128:
      return std::make_unique<Sketches<Int128>>(type, quantiles);
    case PhysicalType::kInterval:
      return std::make_unique<Sketches<Interval>>(type, quantiles);
    case PhysicalType::kString:
      return std::make_unique<Sketches<StringRef>>(type, quantiles);
    default:
      return std::make_unique<KeySketches>(quantiles);
  }
}

}  // namespace bowstring
