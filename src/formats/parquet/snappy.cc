// After its length, the data is a run of elements. The low two bits of an element's first byte
// say whether it is literal bytes (0), or a copy of earlier output with an offset of one (1), two
// (2) or four (3) more bytes.
#include "formats/parquet/snappy.h"

#include <array>
#include <cstring>

namespace bowstring {
namespace {

constexpr size_t kLongestCopy = 64;
// Literals that are longer have their length in the bytes that follow.
constexpr size_t kLongestShortLiteral = 60;
static_assert(Buffer::kPadding >= kLongestCopy);

// What an element's first byte says.
struct Element {
  uint16_t offset_mask;
  uint16_t offset_high;
  uint8_t length;
  // The element is not for the fast loop unless its offset is at least this.
  uint8_t least_offset;
};

constexpr auto kElements = [] {
  std::array<Element, 256> elements{};
  for (unsigned tag = 0; tag < elements.size(); ++tag) {
    const uint8_t length = tag % 4 == 1 ? 4 + (tag / 4 % 8) : (tag / 4) + 1;
    if (tag % 4 == 0) elements[tag] = {0, 0, length, length > kLongestShortLiteral};
    if (tag % 4 == 1) elements[tag] = {0xFF, static_cast<uint16_t>(tag / 32 * 256), length, length};
    if (tag % 4 == 2) elements[tag] = {0xFFFF, 0, length, length};
    if (tag % 4 == 3) elements[tag] = {0, 0, length, 1};
  }
  return elements;
}();

class Decompressor {
 public:
  Decompressor(Bytes input, const Buffer& output)
      : in_(input.data()),
        in_end_(in_ + input.size()),
        begin_(output.as<uint8_t>()),
        out_(begin_),
        end_(begin_ + output.size()) {}

  void Run() {
    for (DecodeCommonElements(); in_ < in_end_; DecodeCommonElements()) DecodeAnyElement();
    if (out_ != end_) Malformed();
  }

 private:
  [[noreturn]] static void Malformed() { Corrupt("a page's Snappy data is malformed"); }

  // Literals and copies take the same path, as which comes next cannot be predicted. Whole blocks
  // are copied, and the next element overwrites what was too much.
  void DecodeCommonElements() {
    constexpr size_t kBlock = 16;
    if (in_end_ - in_ <= 2 * static_cast<ptrdiff_t>(kLongestCopy) ||
        end_ - out_ <= static_cast<ptrdiff_t>(kLongestCopy))
      return;
    const uint8_t* in = in_;
    uint8_t* out = out_;
    const uint8_t* const begin = begin_;
    const uint8_t* const in_limit = in_end_ - (2 * kLongestCopy);
    const uint8_t* const out_limit = end_ - kLongestCopy;
    for (size_t tag = *in; in < in_limit && out < out_limit;) {
      const Element element = kElements[tag];
      uint16_t next = 0;
      std::memcpy(&next, in + 1, sizeof(next));
      const size_t offset = (next & element.offset_mask) + element.offset_high;
      if (offset < element.least_offset || offset > static_cast<size_t>(out - begin)) [[unlikely]]
        break;
      const size_t kind = tag % 4;
      const uint8_t* from = Choose(kind == 0, in + 1, static_cast<const uint8_t*>(out - offset));
      std::memmove(out, from, kBlock);
      if (element.length > kBlock) [[unlikely]]
        std::memmove(out + kBlock, from + kBlock, kLongestCopy - kBlock);
      out += element.length;
      // Both places where the next element could start are read before it is known which.
      const uint8_t* after_literal = in + (tag / 4) + 2;
      const uint8_t* after_copy = in + kind + 1;
      tag = Choose<size_t>(kind == 0, *static_cast<const volatile uint8_t*>(after_literal),
                           *static_cast<const volatile uint8_t*>(after_copy));
      in = Choose(kind == 0, after_literal, after_copy);
    }
    in_ = in;
    out_ = out;
  }

  template <typename T>
  static T Choose(bool first, T a, T b) {
#if defined(__clang__)
    return __builtin_unpredictable(first) ? a : b;
#else
    return first ? a : b;
#endif
  }

  size_t ReadNumber(size_t bytes) {
    if (bytes > static_cast<size_t>(in_end_ - in_)) Malformed();
    size_t number = 0;
    for (size_t i = 0; i < bytes; ++i) number |= size_t{*in_++} << (8 * i);
    return number;
  }

  void DecodeAnyElement() {
    const size_t tag = *in_++;
    const size_t kind = tag % 4;
    size_t length = kElements[tag].length;
    if (kind == 0 && length > kLongestShortLiteral)
      length = ReadNumber(length - kLongestShortLiteral) + 1;
    if (length > static_cast<size_t>(end_ - out_)) Malformed();
    if (kind == 0) {
      if (length > static_cast<size_t>(in_end_ - in_)) Malformed();
      std::memcpy(out_, in_, length);
      in_ += length;
    } else {
      const size_t offset = ReadNumber(kind == 3 ? 4 : kind) + kElements[tag].offset_high;
      if (offset == 0 || offset > static_cast<size_t>(out_ - begin_)) Malformed();
      // A copy that overlaps its own output repeats a pattern.
      for (size_t done = 0; done < length; done += std::min<size_t>(offset, 8))
        std::memmove(out_ + done, out_ + done - offset, 8);
    }
    out_ += length;
  }

  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* begin_;
  uint8_t* out_;
  uint8_t* end_;
};

}  // namespace

Buffer DecompressSnappy(Bytes compressed) {
  const uint64_t size = ReadVarint(&compressed);
  if (size > compressed.size() * kLongestCopy)
    Corrupt("a page's Snappy data is too short for its length");
  Buffer output = Buffer::Allocate(size);
  Decompressor(compressed, output).Run();
  return output;
}

}  // namespace bowstring
