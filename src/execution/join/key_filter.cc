#include "execution/join/key_filter.h"

#include "runtime/steps.h"
#include "vector/hash.h"
#include "vector/range.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// All three bits of a value are in one word, so a test is one load.
uint64_t BloomBits(uint64_t hash) {
  return (uint64_t{1} << (hash >> 58)) | (uint64_t{1} << ((hash >> 52) & 63)) |
         (uint64_t{1} << ((hash >> 46) & 63));
}

}  // namespace

std::shared_ptr<KeyFilter> KeyFilter::Make(const Vector& keys, const LogicalType& type,
                                           bool exact_only) {
  // Clearing and counting 256 bits costs about as much as hashing one key.
  constexpr Int128 kBitsPerKey = 256;
  constexpr Int128 kAlwaysAffordable = 1 << 20;
  constexpr Int128 kMostBits = Int128{1} << 31;
  auto filter = std::make_shared<KeyFilter>();
  const std::optional<IntegerRange> range = RangeOfIntegers(keys);
  if (range)
    filter->bounds_ = {.min = Value::FromInteger(type, range->min),
                       .max = Value::FromInteger(type, range->max)};
  filter->is_exact_ =
      range &&
      range->size() <= std::min((kBitsPerKey * keys.size()) + kAlwaysAffordable, kMostBits);
  if (!filter->is_exact_) {
    if (exact_only) return nullptr;
    filter->FillBloom(keys);
    return filter;
  }
  filter->low_ = static_cast<uint64_t>(range->min);
  filter->range_ = static_cast<uint64_t>(range->size());
  filter->words_ = Buffer::Zeroed(((filter->range_ / 64) + 1) * sizeof(uint64_t));
  VisitIntegerType(keys.type(),
                   [&, words = filter->words_.as<uint64_t>(), low = filter->low_]<typename T>() {
                     const T* values = keys.values<T>();
                     const uint8_t* valid = keys.validity();
                     InSteps(keys.size(), [=](size_t begin, size_t end) {
                       for (size_t row = begin; row < end; ++row) {
                         const uint64_t bit = static_cast<uint64_t>(values[row]) - low;
                         if (valid == nullptr || valid[row] != 0)
                           words[bit / 64] |= uint64_t{1} << (bit % 64);
                       }
                     });
                   });
  return filter;
}

void KeyFilter::FillBloom(const Vector& keys) {
  constexpr size_t kKeysPerWord = 4;
  const size_t count = std::bit_ceil((keys.size() / kKeysPerWord) + 1);
  words_ = Buffer::Zeroed(count * sizeof(uint64_t));
  const Buffer hashes = Buffer::Of<uint64_t>(keys.size());
  HashVector(keys, hashes.as<uint64_t>());
  for (const uint64_t hash : std::span(hashes.as<uint64_t>(), keys.size()))
    words_.as<uint64_t>()[hash & (count - 1)] |= BloomBits(hash);
}

size_t KeyFilter::Select(const Vector& values, RowIndex* out) const {
  const size_t size = values.size();
  const uint64_t* bits = words_.as<uint64_t>();
  Vector passes = Vector::Uninitialized(PhysicalType::kBool, size);
  uint8_t* __restrict pass = passes.mutable_values<uint8_t>();
  if (is_exact_) {
    const Vector flat = Flatten(values);
    VisitIntegerType(flat.type(), [&, low = low_, range = range_]<typename T>() {
      const T* keys = flat.values<T>();
      for (size_t row = 0; row < size; ++row) {
        const uint64_t bit = std::min(static_cast<uint64_t>(keys[row]) - low, range);
        pass[row] = (bits[bit / 64] >> (bit % 64)) & 1;
      }
    });
  } else {
    const Buffer buffer = Buffer::Of<uint64_t>(size);
    const uint64_t* hashes = buffer.as<uint64_t>();
    HashVector(values, buffer.as<uint64_t>());
    const size_t mask = words().size() - 1;
    for (size_t row = 0; row < size; ++row)
      pass[row] = (~bits[hashes[row] & mask] & BloomBits(hashes[row])) == 0;
  }
  passes.AddNullsOf(values);
  return SelectTrue(passes, out);
}

}  // namespace bowstring
