// A SQL type says what a value means. An Arrow type says how it is stored, and many are one SQL
// type: utf8, large_utf8 and a dictionary of either are all VARCHAR.
//
// Expressions, functions and values have a LogicalType. A column keeps the Arrow type that it was
// declared with, so that it leaves the engine as it came.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "types/physical_type.h"

namespace bowstring {

using ArrowType = std::shared_ptr<arrow::DataType>;
using TimeUnit = arrow::TimeUnit::type;

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr int kMaxInt64DecimalPrecision = 18;
inline constexpr int kMaxWideDecimalPrecision = 76;

class EnumLabels;

// Each has a TypeDefinition.
enum class TypeId : uint8_t {
  kNull,
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInteger,
  kBigInt,
  kHugeInt,
  kUTinyInt,
  kUSmallInt,
  kUInteger,
  kUBigInt,
  kReal,
  kDouble,
  kDecimal,
  // A DECIMAL of more than 38 digits. It can be a key, but takes no part in arithmetic.
  kWideDecimal,
  kVarchar,
  // See collation.h.
  kCollatedText,
  kBlob,
  kUuid,
  kJson,
  kEnum,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kDuration,
  kList,
  kStruct,
  kMap,
  // Any other Arrow type. Its values only pass through.
  kOpaque,
};

// Immutable and cheap to copy.
class LogicalType {
 public:
  struct Field;

  // The type of a bare NULL.
  LogicalType();
  // For a type without parameters. A time, timestamp or duration is in microseconds.
  explicit LogicalType(TypeId id);
  LogicalType(const LogicalType& other) noexcept;
  LogicalType(LogicalType&& other) noexcept;
  LogicalType& operator=(const LogicalType& other) noexcept;
  LogicalType& operator=(LogicalType&& other) noexcept;
  ~LogicalType();

  static LogicalType Boolean() { return LogicalType(TypeId::kBoolean); }
  static LogicalType Integer() { return LogicalType(TypeId::kInteger); }
  static LogicalType BigInt() { return LogicalType(TypeId::kBigInt); }
  static LogicalType HugeInt() { return LogicalType(TypeId::kHugeInt); }
  static LogicalType Double() { return LogicalType(TypeId::kDouble); }
  static LogicalType Varchar() { return LogicalType(TypeId::kVarchar); }
  static LogicalType Date() { return LogicalType(TypeId::kDate); }
  static LogicalType Interval() { return LogicalType(TypeId::kInterval); }
  // With the precision capped at kMaxDecimalPrecision.
  static LogicalType Decimal(int precision, int scale);
  // The same up to kMaxWideDecimalPrecision, so it may be a kWideDecimal.
  static LogicalType AnyDecimal(int precision, int scale);
  static LogicalType CollatedText(uint8_t collation);
  static LogicalType Enum(std::shared_ptr<const EnumLabels> labels);
  static LogicalType Time(TimeUnit unit = TimeUnit::MICRO);
  static LogicalType Timestamp(TimeUnit unit = TimeUnit::MICRO, std::string zone = "");
  static LogicalType Duration(TimeUnit unit = TimeUnit::MICRO);
  static LogicalType List(LogicalType element);
  // A list that always has `size` elements, such as INTEGER[3]. A size of 0 gives a plain list.
  static LogicalType Array(LogicalType element, uint32_t size);
  static LogicalType Struct(std::vector<Field> fields);
  // Held as a list of structs of `key` and `value`. Keys are never NULL.
  static LogicalType Map(LogicalType key, LogicalType value);

  // What the values of an Arrow type mean, and the plainest Arrow type with that meaning. Of undoes
  // ToArrow. Both are in arrow_type.cc.
  static LogicalType Of(const arrow::DataType& type);
  static LogicalType Of(const ArrowType& type) { return Of(*type); }
  ArrowType ToArrow() const;

  TypeId id() const { return id_; }
  PhysicalType physical() const { return physical_; }
  // As SQL spells it, such as DECIMAL(15,2) or VARCHAR[].
  std::string name() const;

  // Of a decimal, or of the smallest decimal that holds an integer type.
  int precision() const { return precision_; }
  int scale() const { return scale_; }

  const EnumLabels& labels() const;
  uint8_t collation() const { return collation_; }

  // Of a time, a timestamp or a duration.
  TimeUnit unit() const { return static_cast<TimeUnit>(unit_); }
  int64_t ticks_per_second() const;
  // Empty unless this is a TIMESTAMPTZ.
  const std::string& zone() const;

  // A struct's fields, or one without a name for the elements of a list or a map. None for other
  // types.
  std::span<const Field> fields() const;
  int num_fields() const;
  const Field& field(int index) const;
  const LogicalType& element() const;
  // 0 unless this is a list of a fixed size.
  uint32_t array_size() const;
  // A list of any size or a map, as this is, of other elements.
  LogicalType WithElement(LogicalType element) const;
  const LogicalType& key() const;
  const LogicalType& value() const;

  bool operator==(const LogicalType& other) const;

 private:
  struct Details;

  static LogicalType Opaque(ArrowType type);
  const ArrowType& opaque_type() const;

  TypeId id_ = TypeId::kNull;
  PhysicalType physical_ = PhysicalType::kBool;
  uint8_t precision_ = 1;
  uint8_t scale_ = 0;
  uint8_t unit_ = TimeUnit::MICRO;
  uint8_t collation_ = 0;
  // Null for most types.
  std::shared_ptr<const Details> details_;
};

struct LogicalType::Field {
  std::string name;
  LogicalType type;

  bool operator==(const Field&) const = default;
};

inline bool IsNull(const LogicalType& type) { return type.id() == TypeId::kNull; }
inline bool IsSignedInteger(const LogicalType& type) {
  return type.id() >= TypeId::kTinyInt && type.id() < TypeId::kUTinyInt;
}
inline bool IsInteger(const LogicalType& type) {
  return type.id() >= TypeId::kTinyInt && type.id() <= TypeId::kUBigInt;
}
inline bool IsFloating(const LogicalType& type) {
  return type.id() == TypeId::kReal || type.id() == TypeId::kDouble;
}
inline bool IsDecimal(const LogicalType& type) { return type.id() == TypeId::kDecimal; }
inline bool IsNumeric(const LogicalType& type) {
  return IsInteger(type) || IsFloating(type) || IsDecimal(type);
}
inline bool IsWideDecimal(const LogicalType& type) { return type.id() == TypeId::kWideDecimal; }
// An integer or a decimal, of any width.
inline bool IsExactNumber(const LogicalType& type) {
  return IsInteger(type) || IsDecimal(type) || IsWideDecimal(type);
}
inline bool IsText(const LogicalType& type) { return type.id() == TypeId::kVarchar; }
// Whether any text is a value of it, so that no word stands for NULL.
inline bool IsTextOrBlob(const LogicalType& type) {
  return IsText(type) || type.id() == TypeId::kBlob;
}
inline bool IsTimestamp(const LogicalType& type) { return type.id() == TypeId::kTimestamp; }
inline bool IsDuration(const LogicalType& type) { return type.id() == TypeId::kDuration; }
inline bool HasTimeZone(const LogicalType& type) { return !type.zone().empty(); }

// Whether it is VARCHAR, or can stand wherever VARCHAR is wanted, as JSON and an ENUM can.
bool IsTextual(const LogicalType& type);

// Whether it is a struct whose fields have no names, as that of row(1, 2) is.
bool IsUnnamedStruct(const LogicalType& type);

// Whether values can be compared, hashed and sorted: true unless some part is opaque or collated.
bool IsComparable(const LogicalType& type);

// Fails if the type nests too deeply or has too many fields.
arrow::Status CheckTypeSize(const LogicalType& type);

}  // namespace bowstring
