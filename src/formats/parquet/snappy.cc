// After its length, the data is a run of elements: literal bytes, and copies of earlier output.
//
// Where an element starts is known only once the one before is decoded, so a plain decoder spends
// its time waiting on that chain. We take the input a window at a time, and first decode an element
// at every byte of it (snappy_elements.h). Most of those are not real, but following the real ones
// then takes one look-up for every two, and what is left to do is the copying. Whole blocks are
// copied, and the next element overwrites what was too much.
#include "formats/parquet/snappy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/parquet/snappy_elements.h"

namespace bowstring {
namespace {

constexpr size_t kCopyBlock = 16;
constexpr size_t kLongestCopy = 64;
// Literals that are longer have their length in the bytes that follow.
constexpr size_t kLongestShortLiteral = 60;
constexpr ptrdiff_t kOutputMargin = 2 * kLongestCopy;
static_assert(Buffer::kPadding >= kLongestCopy);

[[noreturn]] void MalformedSnappy() { Corrupt("a page's Snappy data is malformed"); }

template <typename T>
T Choose(bool first, T a, T b) {
#if defined(__clang__)
  return __builtin_unpredictable(first) ? a : b;
#else
  return first ? a : b;
#endif
}

uint64_t LoadWord(const uint8_t* from) {
  uint64_t word = 0;
  std::memcpy(&word, from, sizeof(word));
  return word;
}

void FillWords(uint64_t word, uint8_t* out) {
  for (size_t i = 0; i < kLongestCopy; i += sizeof(word)) std::memcpy(out + i, &word, sizeof(word));
}

// `from` is in other memory, or at least a block before `out`.
void CopyBlocks(const uint8_t* from, size_t length, uint8_t* out) {
  std::memmove(out, from, kCopyBlock);
  std::memmove(out + kCopyBlock, from + kCopyBlock, kCopyBlock);
  if (length <= 2 * kCopyBlock) return;
  std::memmove(out + (2 * kCopyBlock), from + (2 * kCopyBlock), kCopyBlock);
  std::memmove(out + (3 * kCopyBlock), from + (3 * kCopyBlock), kCopyBlock);
}

// A copy that overlaps its own output repeats a pattern.
void CopyEarlierOutput(size_t offset, size_t length, uint8_t* out) {
  if (offset >= kCopyBlock) return CopyBlocks(out - offset, length, out);
  if (offset <= sizeof(uint64_t) && std::has_single_bit(offset)) {
    uint64_t word = LoadWord(out - offset) & (~uint64_t{0} >> (64 - (8 * offset)));
    for (size_t bits = 8 * offset; bits < 64; bits *= 2) word |= word << bits;
    return FillWords(word, out);
  }
  std::array<uint8_t, kCopyBlock> pattern{};
  std::memcpy(pattern.data(), out - offset, kCopyBlock);
  for (size_t done = 0; done < length; done += offset)
    std::memcpy(out + done, pattern.data(), kCopyBlock);
}

// A place in one window of the input, and in the output.
struct SnappyWindow {
  // An element that starts at `at` would have its literal bytes at literals + at.
  const uint8_t* literals;
  size_t at;
  size_t size;
  const uint8_t* begin;
  uint8_t* out;
  // The last place that has room for any two elements but long literals.
  const uint8_t* last;

  bool has_more() const { return at < size && out <= last; }

  bool CanReach(size_t offset) const {
    return reinterpret_cast<uintptr_t>(out) - offset >= reinterpret_cast<uintptr_t>(begin);
  }

  // Literals and copies take the same path, as which comes next cannot be predicted.
  template <size_t kBlock>
  bool CopyRegular(size_t length, size_t offset) {
    if (length >= SnappyElements::kIrregular) [[unlikely]]
      return false;
    if (!CanReach(offset)) [[unlikely]]
      MalformedSnappy();
    std::memmove(out, Choose<const uint8_t*>(offset == 0, literals + at, out - offset), kBlock);
    out += length;
    return true;
  }
};

class Decompressor {
 public:
  // With `is_cut`, the output has room for only the start of the data.
  Decompressor(Bytes input, const Buffer& output, bool is_cut)
      : is_cut_(is_cut),
        in_(input.data()),
        in_end_(in_ + input.size()),
        begin_(output.as<uint8_t>()),
        out_(begin_),
        end_(begin_ + output.size()) {}

  void Run() {
    // What the elements that start in a window may read past it.
    constexpr ptrdiff_t kMargin = SnappyElements::kStride + kLongestCopy;
    while (in_ < in_end_ && !(is_cut_ && out_ == end_)) {
      const ptrdiff_t size = std::min<ptrdiff_t>(in_end_ - in_ - kMargin, SnappyElements::kWindow) &
                             -ptrdiff_t{SnappyElements::kStride};
      const bool is_long_literal = *in_ % 4 == 0 && *in_ / 4 >= kLongestShortLiteral;
      if (size <= 0 || is_long_literal || end_ - out_ < kOutputMargin) {
        DecodeAnyElement();
      } else {
        DecodeWindow(size);
      }
    }
    if (out_ != end_) MalformedSnappy();
  }

 private:
  // Whether many copies are from one word back, as among sorted 64-bit numbers.
  bool HasCloseWords(size_t size) const {
    constexpr size_t kSampled = 128;
    uint16_t copies = 0;
    for (size_t i = 0; i < kSampled && size >= kSampled; ++i)
      copies += elements_.offset[i] == sizeof(uint64_t);
    return copies >= kSampled / 16;
  }

  // The table's entries are loaded a pair early, ahead of the stores that they would wait for.
  template <size_t kBlock>
  [[gnu::noinline]] void CopyRegularElements(SnappyWindow* window) const {
    SnappyWindow w = *window;
    const SnappyElements& elements = elements_;
    size_t second = w.at + elements.step[w.at];
    size_t third = w.at + elements.pair_step[w.at];
    while (w.has_more()) {
      const size_t length = elements.length[w.at], offset = elements.offset[w.at];
      const size_t second_length = elements.length[second], second_offset = elements.offset[second];
      const size_t fourth = third + elements.step[third], fifth = third + elements.pair_step[third];
      if (!w.CopyRegular<kBlock>(length, offset)) break;
      w.at = second;
      if (!w.CopyRegular<kBlock>(second_length, second_offset)) break;
      w.at = third;
      second = fourth;
      third = fifth;
    }
    *window = w;
  }

  // A load that spans several recent stores waits until they are done. So a literal and a copy
  // that make a word are put together in a register, and words are stored and loaded whole.
  [[gnu::noinline]] void CopyCloseWords(SnappyWindow* window) const {
    constexpr size_t kWord = sizeof(uint64_t);
    SnappyWindow w = *window;
    const SnappyElements& elements = elements_;
    while (w.has_more()) {
      const size_t second = w.at + elements.step[w.at], third = w.at + elements.pair_step[w.at];
      const size_t length = elements.length[w.at], offset = elements.offset[w.at];
      const size_t second_offset = elements.offset[second];
      if (offset == 0 && length + elements.length[second] == kWord && second_offset >= kWord &&
          w.CanReach(second_offset)) {
        const uint64_t copied = ~uint64_t{0} << (8 * length);
        const uint64_t word =
            (LoadWord(w.literals + w.at) & ~copied) | (LoadWord(w.out - second_offset) & copied);
        std::memcpy(w.out, &word, kWord);
        w.out += kWord;
        w.at = third;
      } else if (offset == kWord && w.CanReach(kWord)) {
        FillWords(LoadWord(w.out - kWord), w.out);
        w.out += length % SnappyElements::kIrregular;
        w.at = second;
      } else if (w.CopyRegular<kCopyBlock>(length, offset)) {
        w.at = second;
      } else {
        break;
      }
    }
    *window = w;
  }

  void DecodeWindow(size_t size) {
    elements_.Decode(in_, size, block_);
    const bool has_close_words = block_ == kCopyBlock && HasCloseWords(size);
    auto copy = &Decompressor::CopyRegularElements<kCopyBlock>;
    if (block_ == 2 * kCopyBlock) copy = &Decompressor::CopyRegularElements<2 * kCopyBlock>;
    if (block_ == kLongestCopy) copy = &Decompressor::CopyRegularElements<kLongestCopy>;
    if (has_close_words) copy = &Decompressor::CopyCloseWords;
    size_t long_copies = 0;
    const uint8_t* const start = in_;
    SnappyWindow w{start + 1, 0, size, begin_, out_, end_ - kOutputMargin};
    while (w.has_more()) {
      (this->*copy)(&w);
      if (!w.has_more()) break;
      const size_t length = elements_.length[w.at] % SnappyElements::kIrregular;
      if (const size_t offset = elements_.offset[w.at]; offset > 0 && w.CanReach(offset)) {
        CopyEarlierOutput(offset, length, w.out);
        long_copies += length <= offset;
      } else if (start[w.at] % 4 == 0 && length <= kLongestShortLiteral) {
        CopyBlocks(w.literals + w.at, length, w.out);
      } else {
        in_ = start + w.at;
        out_ = w.out;
        DecodeAnyElement();
        w.at = in_ - start;
        w.out = out_;
        continue;
      }
      w.out += length;
      w.at += elements_.step[w.at];
    }
    in_ = start + w.at;
    out_ = w.out;
    AdaptBlock(has_close_words ? 0 : long_copies);
  }

  // Text with many long copies is quicker in larger blocks than with a branch that is often
  // mispredicted. Now and then we see whether the smallest will do again.
  void AdaptBlock(size_t long_copies) {
    constexpr size_t kWindowsPerTrial = 64;
    const size_t most = block_ == kCopyBlock ? 20 : 40;
    if (long_copies > most) block_ = std::min(2 * block_, kLongestCopy);
    if (++windows_ % kWindowsPerTrial == 0) block_ = kCopyBlock;
  }

  size_t ReadNumber(size_t bytes) {
    if (bytes > static_cast<size_t>(in_end_ - in_)) MalformedSnappy();
    size_t number = 0;
    for (size_t i = 0; i < bytes; ++i) number |= size_t{*in_++} << (8 * i);
    return number;
  }

  [[gnu::noinline]] void DecodeAnyElement() {
    const size_t tag = *in_++;
    const size_t kind = tag % 4;
    size_t length = kind == 1 ? 4 + (tag / 4 % 8) : (tag / 4) + 1;
    if (kind == 0 && length > kLongestShortLiteral)
      length = ReadNumber(length - kLongestShortLiteral) + 1;
    if (is_cut_) length = std::min<size_t>(length, end_ - out_);
    if (length > static_cast<size_t>(end_ - out_)) MalformedSnappy();
    if (kind == 0) {
      if (length > static_cast<size_t>(in_end_ - in_)) MalformedSnappy();
      std::memcpy(out_, in_, length);
      in_ += length;
    } else {
      const size_t offset = ReadNumber(kind == 3 ? 4 : kind) + (kind == 1 ? tag / 32 * 256 : 0);
      if (offset == 0 || offset > static_cast<size_t>(out_ - begin_)) MalformedSnappy();
      CopyEarlierOutput(offset, length, out_);
    }
    out_ += length;
  }

  SnappyElements elements_;
  size_t block_ = kCopyBlock;
  size_t windows_ = 0;
  bool is_cut_;
  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* begin_;
  uint8_t* out_;
  uint8_t* end_;
};

}  // namespace

Buffer DecompressSnappy(Bytes compressed, size_t most_bytes) {
  const uint64_t size = ReadVarint(&compressed);
  if (size > compressed.size() * kLongestCopy)
    Corrupt("a page's Snappy data is too short for its length");
  Buffer output = Buffer::Allocate(std::min<uint64_t>(size, most_bytes));
  Decompressor(compressed, output, most_bytes < size).Run();
  return output;
}

}  // namespace bowstring
