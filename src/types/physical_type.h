// How values are held in memory. Comparing, hashing, sorting and copying go by this alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bowstring {

using Int128 = __int128_t;
using UInt128 = __uint128_t;

// The standard's traits know 128-bit integers only in some modes of the compiler.
inline constexpr Int128 kInt128Max = static_cast<Int128>(~UInt128{0} >> 1);
inline constexpr Int128 kInt128Min = -kInt128Max - 1;

enum class PhysicalType : uint8_t {
  kBool,  // One byte, 0 or 1. The null type too.
  kInt8,
  kInt16,
  kInt32,  // Dates too.
  kInt64,  // Times, timestamps, durations and decimals of up to 18 digits too.
  kUInt8,
  kUInt16,
  kUInt32,  // An ENUM too, as the position of its label.
  kUInt64,
  kInt128,  // HUGEINT, and decimals of 19 to 38 digits.
  kFloat,
  kDouble,
  kInterval,
  kString,  // Any run of bytes, such as a BLOB or a UUID.
  kList,    // Maps too.
  kStruct,
  kOpaque,  // Any other Arrow type, which only passes through.
};

// Bytes for each row; 0 for a struct, whose values are in its children.
constexpr size_t WidthOf(PhysicalType type) {
  using enum PhysicalType;
  switch (type) {
    case kStruct:
      return 0;
    case kBool:
    case kInt8:
    case kUInt8:
      return 1;
    case kInt16:
    case kUInt16:
      return 2;
    case kInt32:
    case kUInt32:
    case kFloat:
      return 4;
    case kInt64:
    case kUInt64:
    case kDouble:
    case kList:
      return 8;
    default:
      return 16;
  }
}

}  // namespace bowstring
