#include "vector/value.h"

#include <cmath>

#include <arrow/type.h>

#include "vector/column_builder.h"
#include "vector/compare.h"
#include "vector/hash.h"

namespace bowstring {

Value::Value() {
  static const Value null = Null(LogicalType());
  *this = null;
}

Value::Value(LogicalType type, Vector vector)
    : type_(std::move(type)), vector_(std::make_shared<const Vector>(std::move(vector))) {}

Value Value::Null(LogicalType type) {
  Vector vector = Vector::Nulls(type, 1).slots();
  return {std::move(type), std::move(vector)};
}

Value Value::FromRow(LogicalType type, const Vector& vector, size_t row) {
  if (vector.IsNull(row)) return Null(std::move(type));
  if (IsScalar(vector.type()) && vector.type() != PhysicalType::kString) {
    const size_t width = WidthOf(vector.type());
    const auto slot = std::make_shared<Int128>();
    std::memcpy(slot.get(),
                static_cast<const char*>(vector.raw_values()) + (vector.SlotOf(row) * width),
                width);
    return {std::move(type), Vector::Wrap(vector.type(), 1, slot.get(), slot)};
  }
  ColumnBuilder builder(type);
  builder.Append(vector.Slice(row, 1));
  Vector copy = builder.View();
  copy.SetValidity(nullptr, nullptr);
  return {std::move(type), std::move(copy)};
}

Value Value::Boolean(bool value) { return Of<uint8_t>(LogicalType::Boolean(), value); }
Value Value::Int32(int32_t value) { return Of(LogicalType::Integer(), value); }
Value Value::Int64(int64_t value) { return Of(LogicalType::BigInt(), value); }
Value Value::Double(double value) { return Of(LogicalType::Double(), value); }
Value Value::String(std::string_view text) { return Of(LogicalType::Varchar(), StringRef(text)); }

Value Value::FromInteger(LogicalType type, Int128 value) {
  // The narrower integers are the first bytes of the widest.
  return Of(std::move(type), value);
}

std::optional<Int128> Value::AsInteger() const {
  if (is_null() || !IsScalar(vector_->type())) return std::nullopt;
  return VisitScalarType(vector_->type(), [&]<typename T>() -> std::optional<Int128> {
    if constexpr (AnyInteger<T>) return As<T>();
    return std::nullopt;
  });
}

bool Value::IsIdenticalTo(const Value& other) const {
  if (type_ != other.type_ || is_null() != other.is_null()) return false;
  if (is_null() || vector_->SharesSlots(*other.vector_)) return true;
  if (vector_->type() == PhysicalType::kString) return text() == other.text();
  if (!IsScalar(vector_->type())) return IsComparable(type_) && CompareValues(*this, other) == 0;
  return std::memcmp(vector_->raw_values(), other.vector_->raw_values(),
                     WidthOf(vector_->type())) == 0;
}

uint64_t Value::Hash() const {
  uint64_t hash = 0;
  HashVector(*vector_, &hash);
  return hash;
}

int CompareValues(const Value& a, const Value& b) {
  return CompareRows(a.vector(), 0, b.vector(), 0);
}

bool IsNan(const Value& value) {
  const PhysicalType type = value.vector().type();
  return (type == PhysicalType::kFloat && std::isnan(value.As<float>())) ||
         (type == PhysicalType::kDouble && std::isnan(value.As<double>()));
}

}  // namespace bowstring
