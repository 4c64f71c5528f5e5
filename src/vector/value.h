// One typed value: a literal, a parameter, a statistic.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "vector/vector.h"

namespace bowstring {

// Immutable, cheap to copy, and the owner of its bytes. Not for use on every row.
class Value {
 public:
  // The untyped NULL.
  Value();

  // `type` is canonical throughout.
  static Value Null(LogicalType type);
  static Value FromRow(LogicalType type, const Vector& vector, size_t row);
  static Value Boolean(bool value);
  static Value Int32(int32_t value);
  static Value Int64(int64_t value);
  static Value Double(double value);
  static Value String(std::string_view text);
  // Of any type held as an integer: a decimal's unscaled digits, a date's days. It must fit.
  static Value FromInteger(LogicalType type, Int128 value);

  // `T` is the C++ type of the type's PhysicalType.
  template <typename T>
  static Value Of(LogicalType type, const T& value) {
    const Vector vector = Vector::Wrap(type.physical(), 1, &value, nullptr);
    return FromRow(std::move(type), vector, 0);
  }

  const LogicalType& type() const { return type_; }
  bool is_null() const { return vector_->IsNull(0); }

  template <typename T>
  const T& As() const {
    return vector_->values<T>()[0];
  }
  std::string_view text() const { return As<StringRef>().view(); }
  // The inverse of FromInteger. Nothing for NULL and for types that are not held as integers.
  std::optional<Int128> AsInteger() const;

  // A flat vector of one row.
  const Vector& vector() const { return *vector_; }
  Vector Repeat(size_t size) const { return Vector::Constant(*vector_, size); }

  // Whether either can stand for the other: NULL is NULL, but 0.0 is not -0.0.
  bool IsIdenticalTo(const Value& other) const;
  uint64_t Hash() const;

 private:
  Value(LogicalType type, Vector vector);

  LogicalType type_;
  // Shared, so that the many nodes that can hold a value stay small.
  std::shared_ptr<const Vector> vector_;
};

// SQL's order on two values of one type, NULL last: negative, zero or positive.
int CompareValues(const Value& a, const Value& b);

// The value is not NULL.
bool IsNan(const Value& value);

}  // namespace bowstring
