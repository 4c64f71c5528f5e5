// A stack of compactors, after Manku, Rajagopalan and Lindsay, "Approximate Medians and other
// Quantiles in One Pass and with Limited Memory" (1998). A value at level h stands for 2^h rows. A
// full level is sorted, and every other value of it moves up.
//
// That moves any rank by at most 2^h, and happens at most n / (kCapacity * 2^h) times. So each
// level that has been full adds at most n / kCapacity to the error, however sketches were merged,
// and 40 levels, which hold 2^52 rows, stay within 1%. Taking the odd and the even values in turn
// makes most of the errors cancel.
//
// All numbers of up to 64 bits share one sketch, as unsigned keys that sort as the numbers do.
#include "functions/aggregate/quantile_sketch.h"

#include <algorithm>
#include <array>
#include <bit>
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

constexpr uint64_t kKeySignBit = uint64_t{1} << 63;

template <typename T>
concept HasWordKey = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(uint64_t);

// Unlike the keys of a sort, these tell -0 from 0, as the values are made from them again.
template <HasWordKey T>
uint64_t ToKey(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value));
    if (std::isnan(value)) return UINT64_MAX;
    return (bits & kKeySignBit) != 0 ? ~bits : bits | kKeySignBit;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kKeySignBit : 0);
  }
}

template <HasWordKey T>
T FromKey(uint64_t key) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(
        std::bit_cast<double>((key & kKeySignBit) != 0 ? key ^ kKeySignBit : ~key));
  } else {
    return static_cast<T>(key ^ (std::is_signed_v<T> ? kKeySignBit : 0));
  }
}

Vector ToKeys(const Vector& values) {
  Vector keys = Vector::Uninitialized(PhysicalType::kUInt64, values.size());
  VisitScalarType(values.type(),
                  [&, out = keys.mutable_values<uint64_t>(), size = keys.size()]<typename T>() {
                    if constexpr (HasWordKey<T>)
                      std::transform(values.values<T>(), values.values<T>() + size, out, ToKey<T>);
                  });
  keys.AddNullsOf(values);
  return keys;
}

[[gnu::cold]] Vector FromKeys(const Vector& keys, PhysicalType type) {
  Vector values = Vector::Allocate(type, keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys.IsNull(row)) continue;
    VisitScalarType(type, [&]<typename T>() {
      if constexpr (HasWordKey<T>)
        values.mutable_values<T>()[row] = FromKey<T>(keys.values<uint64_t>()[row]);
    });
  }
  values.AddNullsOf(keys);
  return values;
}

bool IsSketchedAsKeys(PhysicalType type) {
  return IsWordInteger(type) || type == PhysicalType::kFloat || type == PhysicalType::kDouble;
}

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

  void Merge(const QuantileSketch& other) {
    other.ForEach([&](int8_t level, const Item& item) { Put(level, item); });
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

  // Appends the values that the quantiles are made of, which are null if it has seen no rows.
  [[gnu::noinline]] void Find(const Quantiles& quantiles, std::vector<const Item*>* found) const {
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
  void Push(std::vector<Item>* items, Item item) {
    bytes_ += BytesOf(item) - (items->capacity() * sizeof(Item));
    items->push_back(std::move(item));
    bytes_ += items->capacity() * sizeof(Item);
  }

  static void Sort(std::span<Item> items) {
    if constexpr (std::is_same_v<Item, uint64_t>) {
      hwy::VQSort(items.data(), items.size(), hwy::SortAscending());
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
      picked = FromKeys(picked, quantiles_.value_type().physical());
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
    return Sketches::Update(std::array{ToKeys(arguments[0])}, groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    return Sketches::UpdateOneGroup(std::array{ToKeys(arguments[0])}, groups);
  }
};

}  // namespace

bool HasQuantileSketch(PhysicalType type) {
  return IsSketchedAsKeys(type) || type == PhysicalType::kInt128 ||
         type == PhysicalType::kInterval || type == PhysicalType::kString;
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
