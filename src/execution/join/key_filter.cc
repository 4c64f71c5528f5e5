#include "execution/join/key_filter.h"

#include <array>
#include <atomic>
#include <bit>

#include "runtime/wide_loops.h"
#include "vector/hash.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// All three bits of a value are in one cell, so a test is one load.
uint64_t BloomBits(uint64_t hash) {
  return (uint64_t{1} << (hash >> 58)) | (uint64_t{1} << ((hash >> 52) & 63)) |
         (uint64_t{1} << ((hash >> 46) & 63));
}

// Other threads set bits too. Looking first spares most of the writes.
void SetBits(uint64_t* cell, uint64_t bits) {
  const std::atomic_ref shared(*cell);
  if ((~shared.load(std::memory_order_relaxed) & bits) != 0)
    shared.fetch_or(bits, std::memory_order_relaxed);
}

// One of 2^(32 - shift) bits. The products are of 32 bits, which vector instructions can make.
uint32_t HashedBit(uint64_t word, int shift) {
  return ((static_cast<uint32_t>(word) * 0x9e3779b1) +
          (static_cast<uint32_t>(word >> 32) * 0x85ebca6b)) >>
         shift;
}

// The rows whose bit is set. The bits' numbers are found first, since that can be vectorized.
template <typename T, typename BitOf>
size_t SelectByBit(const T* keys, size_t size, const uint64_t* bits, BitOf bit_of, RowIndex* out) {
  return RunWide([=] {
    constexpr size_t kBlock = 128;
    constexpr size_t kCacheLine = 64;
    std::array<uint32_t, kBlock> numbers;
    size_t passed = 0;
    for (size_t first = 0; first < size; first += kBlock) {
      const size_t count = std::min(kBlock, size - first);
      for (size_t i = 0; i < count; ++i) numbers[i] = bit_of(keys[first + i]);
      for (size_t i = 0; i < kBlock; i += kCacheLine / sizeof(T))
        __builtin_prefetch(keys + std::min(first + (3 * kBlock) + i, size));
#pragma GCC unroll 8
      for (size_t i = 0; i < count; ++i) {
        out[passed] = first + i;
        passed += (bits[numbers[i] / 64] >> (numbers[i] % 64)) & 1;
      }
    }
    return passed;
  });
}

}  // namespace

Result<std::shared_ptr<const VectorFilter>> KeyFilter::Make(const BuildRows& rows, KeyWords words,
                                                            const LogicalType& type,
                                                            size_t distinct, Buffer bitmap) {
  // A larger Bloom filter is no quicker to test than the table itself.
  constexpr size_t kMostBloomKeys = 1 << 20;
  constexpr size_t kMostHashedKeys = 1 << 12;
  auto filter = std::make_shared<KeyFilter>();
  filter->words_ = std::move(words);
  const KeyWords& own = filter->words_;
  if (own.range(0) && own.IsDense(rows.size())) {
    filter->bitmap_ = std::move(bitmap);
    if (!filter->bitmap_) RETURN_IF_ERROR(own.MakeBitmap(rows).Value(&filter->bitmap_));
  } else if (own.range(0) && own.is_packed() && distinct <= kMostHashedKeys) {
    RETURN_IF_ERROR(filter->FillHashedBitmap(rows, distinct));
  } else if (distinct <= kMostBloomKeys) {
    RETURN_IF_ERROR(filter->FillBloom(rows, distinct));
  } else if (!own.range(0)) {
    return nullptr;
  }
  filter->Constrain(rows, type);
  return filter;
}

// With the list of a few keys, a scan can also skip the rows that lie between them.
void KeyFilter::Constrain(const BuildRows& rows, const LogicalType& type) {
  constexpr size_t kMostListed = 64;
  if (const auto& range = words_.range(0))
    constraint_ = {.min = Value::FromInteger(type, range->min),
                   .max = Value::FromInteger(type, range->max)};
  if (rows.size() > kMostListed || (!constraint_ && type.id() != TypeId::kVarchar)) return;
  const Vector keys = rows.Take(words_.columns(), AllRows(rows.size())).columns[0];
  std::vector<Value> values;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys.IsNull(row)) continue;
    Value value = Value::FromRow(type, keys, row);
    const auto at = std::ranges::partition_point(
        values, [&](const Value& other) { return CompareValues(other, value) < 0; });
    if (at == values.end() || CompareValues(*at, value) != 0) values.insert(at, std::move(value));
  }
  if (!values.empty())
    constraint_ = {.min = values.front(), .max = values.back(), .one_of = values};
}

Status KeyFilter::FillHashedBitmap(const BuildRows& rows, size_t distinct) {
  constexpr size_t kBitsPerKey = 256;
  constexpr size_t kLeastBits = 1 << 16;
  const size_t count = std::bit_ceil(std::max(kBitsPerKey * distinct, kLeastBits));
  hash_shift_ = 32 - std::countr_zero(count);
  bitmap_ = Buffer::Zeroed(count / 8);
  return rows.ForEachPiece([&, cells = bitmap_.as<uint64_t>()](const BuildRows::Piece& piece) {
    const Buffer words = words_.Encode(rows, piece);
    for (const uint64_t word : std::span(words.as<uint64_t>(), piece.size)) {
      const uint32_t bit = HashedBit(word, *hash_shift_);
      if (word != kNoWord) SetBits(&cells[bit / 64], uint64_t{1} << (bit % 64));
    }
    return Status::OK();
  });
}

Status KeyFilter::FillBloom(const BuildRows& rows, size_t distinct) {
  constexpr size_t kKeysPerCell = 4;
  const size_t count = std::bit_ceil((distinct / kKeysPerCell) + 1);
  bloom_ = Buffer::Zeroed(count * sizeof(uint64_t));
  return rows.ForEachPiece([&, cells = bloom_.as<uint64_t>()](const BuildRows::Piece& piece) {
    constexpr size_t kPrefetchDistance = 16;
    const Buffer buffer = words_.Encode(rows, piece);
    const std::span hashes(buffer.as<uint64_t>(), piece.size);
    for (uint64_t& hash : hashes) hash = HashWord(hash);
    for (size_t i = 0; i < hashes.size(); ++i) {
      if (i + kPrefetchDistance < hashes.size())
        __builtin_prefetch(cells + (hashes[i + kPrefetchDistance] & (count - 1)));
      SetBits(&cells[hashes[i] & (count - 1)], BloomBits(hashes[i]));
    }
    return Status::OK();
  });
}

size_t KeyFilter::SelectInBitmap(const Vector& flat, RowIndex* out) const {
  size_t count = VisitWidth(WidthOf(flat.type()), [&]<typename T>() -> size_t {
    if constexpr (std::is_integral_v<T>) {
      const auto select = [&](auto bit_of) {
        return SelectByBit(flat.values<T>(), flat.size(), bitmap_.as<uint64_t>(), bit_of, out);
      };
      const auto low = static_cast<T>(words_.range(0)->min);
      if (hash_shift_) {
        return select([low, shift = *hash_shift_](T key) {
          return HashedBit(static_cast<T>(key - low), shift);
        });
      }
      using Offset = std::common_type_t<T, uint32_t>;
      return select([low, limit = static_cast<Offset>(words_.limit())](T key) {
        return std::min<Offset>(static_cast<T>(key - low), limit);
      });
    }
    return 0;
  });
  if (const uint8_t* valid = flat.validity()) {
    for (const RowIndex row : Selection(out, std::exchange(count, 0))) {
      out[count] = row;
      count += valid[row];
    }
  }
  return count;
}

size_t KeyFilter::Select(const Vector& values, RowIndex* out) const {
  if (bitmap_) return SelectInBitmap(Flatten(values), out);
  const size_t size = values.size();
  const Buffer buffer = Buffer::Of<uint64_t>(size);
  const Buffer passes = Buffer::Allocate(size);
  words_.Encode({&values, 1}, buffer.as<uint64_t>());
  RunWide([size, words = buffer.as<uint64_t>(), pass = passes.as<uint8_t>(),
           cells = bloom_.as<uint64_t>(), mask = (bloom_.size() / sizeof(uint64_t)) - 1] {
    for (size_t row = 0; row < size; ++row) pass[row] = words[row] != kNoWord;
    if (cells == nullptr) return;
    for (size_t row = 0; row < size; ++row) {
      const uint64_t hash = HashWord(words[row]);
      pass[row] &= (~cells[hash & mask] & BloomBits(hash)) == 0;
    }
  });
  return SelectNonZero(passes.as<uint8_t>(), size, out);
}

}  // namespace bowstring
