#include "execution/join/key_words.h"

#include <mutex>

#include "runtime/parallel.h"
#include "runtime/wide_loops.h"
#include "vector/hash.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Gives the rows where `key` is NULL this word.
void ReplaceNullWords(const Vector& key, uint64_t word, uint64_t* __restrict words) {
  const uint8_t* valid = key.validity();
  const size_t size = key.size();
  if (valid == nullptr) return;
  if (key.is_flat()) {
    for (size_t row = 0; row < size; ++row) words[row] = valid[row] != 0 ? words[row] : word;
    return;
  }
  for (size_t row = 0; row < size; ++row) words[row] = key.IsNull(row) ? word : words[row];
}

}  // namespace

void KeyWords::Digit::Add(const Digit& other) {
  matches_null |= nulls_equal && other.matches_null;
  has_value |= other.has_value;
  if (!other.range) return;
  const IntegerRange own = range.value_or(*other.range);
  range = {std::min(own.min, other.range->min), std::max(own.max, other.range->max)};
}

Status KeyWords::Measure(const BuildRows& rows, const std::vector<Key>& keys) {
  for (const Key& key : keys) {
    columns_.push_back(key.column);
    digits_.push_back({key.nulls_equal});
  }
  std::mutex mutex;
  RETURN_IF_ERROR(rows.ForEachPiece([&](const BuildRows::Piece& piece) {
    const Batch values = rows.Read(columns_, piece);
    for (size_t i = 0; const Vector& key : values.columns) {
      Digit seen{.matches_null = HasNull(key), .range = RangeOfIntegers(key)};
      for (size_t row = 0; row < piece.size && !seen.has_value; ++row)
        seen.has_value = !key.IsNull(row);
      const std::scoped_lock lock(mutex);
      digits_[i++].Add(seen);
    }
    return Status::OK();
  }));
  ChoosePacking();
  return Status::OK();
}

void KeyWords::ChoosePacking() {
  limit_ = 1;
  is_packed_ = true;
  for (const Digit& digit : digits_) {
    if (!digit.has_value && !digit.matches_null) {
      limit_ = 0;
      is_packed_ = true;
      return;
    }
    is_packed_ = is_packed_ && digit.has_value == digit.range.has_value() &&
                 digit.radix() <= kNoWord / limit_;
    if (is_packed_) limit_ *= static_cast<uint64_t>(digit.radix());
  }
}

KeyWords KeyWords::OfKey(size_t key) const {
  KeyWords one;
  one.columns_ = {columns_[key]};
  one.digits_ = {digits_[key]};
  one.ChoosePacking();
  return one;
}

bool KeyWords::IsDense(size_t rows) const {
  // Clearing and counting 256 bits costs about as much as hashing one key.
  constexpr uint64_t kBitsPerKey = 256;
  constexpr uint64_t kAlwaysAffordable = 1 << 20;
  constexpr uint64_t kMostBits = uint64_t{1} << 31;
  return is_packed_ && limit_ <= std::min((kBitsPerKey * rows) + kAlwaysAffordable, kMostBits);
}

void KeyWords::Digit::Encode(const Vector& key, uint64_t* words) const {
  const size_t size = key.size();
  const auto count = static_cast<uint64_t>(span());
  if (!range) {
    std::fill_n(words, size, kNoWord);
  } else {
    const Vector flat = Flatten(key);
    // An offset wraps round at the key's width, so the sign plays no part.
    VisitWidth(WidthOf(flat.type()), [&]<typename T>() {
      if constexpr (std::is_integral_v<T>) {
        RunWide([=, values = flat.values<T>(), low = static_cast<T>(range->min)] {
          for (size_t row = 0; row < size; ++row) {
            const uint64_t offset = static_cast<T>(values[row] - low);
            words[row] = offset < count ? offset : kNoWord;
          }
        });
      }
    });
  }
  ReplaceNullWords(key, matches_null ? count : kNoWord, words);
}

void KeyWords::Encode(std::span<const Vector> keys, uint64_t* words) const {
  const size_t size = keys[0].size();
  if (!is_packed_) {
    HashRows(keys, words);
    for (size_t row = 0; row < size; ++row) words[row] >>= 1;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!digits_[i].matches_null) ReplaceNullWords(keys[i], kNoWord, words);
    }
    return;
  }
  if (limit_ == 0) {
    std::fill_n(words, size, kNoWord);
    return;
  }
  digits_[0].Encode(keys[0], words);
  for (size_t i = 1; i < keys.size(); ++i) {
    const Buffer next = Buffer::Of<uint64_t>(size);
    digits_[i].Encode(keys[i], next.as<uint64_t>());
    RunWide([=, digits = next.as<uint64_t>(), radix = static_cast<uint64_t>(digits_[i].radix())] {
      for (size_t row = 0; row < size; ++row) {
        const bool is_lost = std::max(words[row], digits[row]) == kNoWord;
        words[row] = is_lost ? kNoWord : (words[row] * radix) + digits[row];
      }
    });
  }
}

Buffer KeyWords::Encode(const BuildRows& rows, const BuildRows::Piece& piece) const {
  Buffer words = Buffer::Of<uint64_t>(piece.size);
  Encode(rows.Read(columns_, piece).columns, words.as<uint64_t>());
  return words;
}

// Threads that set bits of one bitmap would fight for its cache lines. So each has its own, as far
// as those take little memory beside the rows, and they are then merged.
Result<Buffer> KeyWords::MakeBitmap(const BuildRows& rows) const {
  constexpr size_t kLeastPiecesEach = 8;
  constexpr size_t kCellsPerTask = 1 << 15;
  const TaskContext& query = rows.query();
  const size_t cells = (limit_ / 64) + 1;
  const size_t pieces = rows.piece_count();
  std::vector<Buffer> bitmaps(std::clamp<size_t>(
      std::min(pieces / kLeastPiecesEach, 2 * rows.size() / cells), 1, query.threads()));
  RETURN_IF_ERROR(ParallelFor(query, bitmaps.size(), [&](size_t share) {
    bitmaps[share] = Buffer::Zeroed(cells * sizeof(uint64_t));
    auto* bits = bitmaps[share].as<uint64_t>();
    for (size_t i = share * pieces / bitmaps.size(); i < (share + 1) * pieces / bitmaps.size();
         ++i) {
      RETURN_IF_ERROR(query.CheckRunning());
      const Buffer words = Encode(rows, rows.piece(i));
      for (const uint64_t word : std::span(words.as<uint64_t>(), rows.piece(i).size)) {
        if (word != kNoWord) bits[word / 64] |= uint64_t{1} << (word % 64);
      }
    }
    return Status::OK();
  }));
  if (bitmaps.size() == 1) return std::move(bitmaps[0]);
  RETURN_IF_ERROR(InParallelSteps(query, cells, kCellsPerTask, [&](size_t begin, size_t end) {
    for (const Buffer& other : std::span(bitmaps).subspan(1)) {
      for (size_t i = begin; i < end; ++i) bitmaps[0].as<uint64_t>()[i] |= other.as<uint64_t>()[i];
    }
  }));
  return std::move(bitmaps[0]);
}

}  // namespace bowstring
