// SQL types are Arrow types. This file says which of them the engine computes on, and how.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <arrow/type_fwd.h>

namespace bowstring {

using TypePtr = std::shared_ptr<arrow::DataType>;
using Int128 = __int128_t;
using UInt128 = __uint128_t;

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr int kMaxInt64DecimalPrecision = 18;

// How a value is held in a Vector.
enum class PhysicalType : uint8_t {
  kBool,  // One byte, 0 or 1. The null type too.
  kInt8,
  kInt16,
  kInt32,  // Dates too.
  kInt64,  // Times, timestamps and decimals of up to 18 digits too.
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kInt128,  // Decimals of 19 to 38 digits.
  kFloat,
  kDouble,
  kInterval,
  kString,  // Binary too.
  kList,
  kStruct,
  kOpaque,  // Any other Arrow type, which only passes through.
};

// The type that stands for all of Arrow's layouts of the same values. Expressions have only
// canonical types; a column keeps its declared type, which is restored on output.
//
//   large_utf8, utf8_view -> utf8            large, view and fixed-size binary -> binary
//   decimal32, decimal64  -> decimal128      large, view and fixed-size list   -> list
//   float16 -> float32    date64 -> date32   time32 -> time64[us]
//   durations and intervals -> month_day_nano_interval
//   dictionary and extension types -> the canonical type of their values
//
// Timestamps keep their unit and zone, and time64 its unit. Children of lists and structs become
// canonical and nullable, without metadata.
TypePtr CanonicalType(const TypePtr& type);

// Takes any type; equal for a type and its canonical form.
PhysicalType PhysicalTypeOf(const arrow::DataType& type);

// Bytes for each row; 0 for a struct, whose values are in its children.
size_t WidthOf(PhysicalType type);

// Whether values can be compared, hashed and sorted: true unless some part is opaque.
bool IsComparable(const arrow::DataType& type);

// The type as SQL spells it, such as DECIMAL(15,2) or VARCHAR[].
std::string TypeName(const arrow::DataType& declared);

bool IsInteger(const TypePtr& type);
bool IsFloating(const TypePtr& type);
bool IsDecimal(const TypePtr& type);
bool IsNumeric(const TypePtr& type);
bool IsNull(const TypePtr& type);
bool IsText(const TypePtr& type);
bool IsTimestamp(const TypePtr& type);
bool HasTimeZone(const TypePtr& type);

// Of a decimal, or of the smallest decimal that holds an integer type.
int PrecisionOf(const TypePtr& type);
int ScaleOf(const TypePtr& type);
// With the precision capped at the largest there is.
TypePtr DecimalType(int precision, int scale);

TypePtr TimestampType(const std::string& zone = "");
TypePtr TimeType();
TypePtr IntervalType();
const TypePtr& ElementType(const TypePtr& list);

// Of a timestamp or a time.
int64_t TicksPerSecond(const arrow::DataType& type);

constexpr Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

}  // namespace bowstring
