// The C++ types behind each PhysicalType, and SQL's equality and order on them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "types/interval.h"
#include "types/logical_type.h"
#include "vector/string_ref.h"

namespace bowstring {

// A list: rows [offset, offset + size) of the vector's child.
struct ListRef {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// A value that only passes through: a row of an Arrow array that the vector's heap keeps alive.
struct OpaqueRef {
  const arrow::ArrayData* array = nullptr;
  int64_t row = 0;
};

// NaN equals itself and is above every number.
template <typename T>
bool SqlEqual(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

template <typename T>
bool SqlLess(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a < b || (!std::isnan(a) && std::isnan(b));
  } else {
    return a < b;
  }
}

// Whether VisitScalarType takes this type.
constexpr bool IsScalar(PhysicalType type) { return type <= PhysicalType::kString; }

// Calls `visit.operator()<T>()` with the C++ type; booleans are uint8_t.
//
//   VisitScalarType(v.type(), [&]<typename T>() { Use(v.values<T>()); });
template <typename Visitor>
decltype(auto) VisitScalarType(PhysicalType type, Visitor&& visit) {
  switch (type) {
    case PhysicalType::kInt8:
      return visit.template operator()<int8_t>();
    case PhysicalType::kInt16:
      return visit.template operator()<int16_t>();
    case PhysicalType::kInt32:
      return visit.template operator()<int32_t>();
    case PhysicalType::kInt64:
      return visit.template operator()<int64_t>();
    case PhysicalType::kBool:
    case PhysicalType::kUInt8:
      return visit.template operator()<uint8_t>();
    case PhysicalType::kUInt16:
      return visit.template operator()<uint16_t>();
    case PhysicalType::kUInt32:
      return visit.template operator()<uint32_t>();
    case PhysicalType::kUInt64:
      return visit.template operator()<uint64_t>();
    case PhysicalType::kInt128:
      return visit.template operator()<Int128>();
    case PhysicalType::kFloat:
      return visit.template operator()<float>();
    case PhysicalType::kDouble:
      return visit.template operator()<double>();
    case PhysicalType::kInterval:
      return visit.template operator()<Interval>();
    case PhysicalType::kString:
      return visit.template operator()<StringRef>();
    default:
      std::abort();
  }
}

// Whether VisitIntegerType takes this type.
constexpr bool IsWordInteger(PhysicalType type) { return type <= PhysicalType::kUInt64; }

// The same for just the types that are integers of up to 64 bits.
template <typename Visitor>
void VisitIntegerType(PhysicalType type, Visitor&& visit) {
  VisitScalarType(type, [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) visit.template operator()<T>();
  });
}

// Unlike std::integral, this covers 128 bits.
template <typename T>
concept AnyInteger = std::is_integral_v<T> || std::is_same_v<T, Int128>;

// Any 16-byte value, for code that only moves values.
struct [[gnu::may_alias]] Bytes16 {
  uint64_t low;
  uint64_t high;
};

// Calls `visit.operator()<T>()` with a type of `width` bytes: 1, 2, 4, 8 or 16.
template <typename Visitor>
decltype(auto) VisitWidth(size_t width, Visitor&& visit) {
  switch (width) {
    case 1:
      return visit.template operator()<uint8_t>();
    case 2:
      return visit.template operator()<uint16_t>();
    case 4:
      return visit.template operator()<uint32_t>();
    case 8:
      return visit.template operator()<uint64_t>();
    default:
      return visit.template operator()<Bytes16>();
  }
}

}  // namespace bowstring
