#include "vector/vector.h"

#include <cstring>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"
#include "vector/take.h"

namespace bowstring {

Vector::Vector() = default;
Vector::Vector(const Vector& other) noexcept = default;
Vector::Vector(Vector&& other) noexcept = default;
Vector& Vector::operator=(const Vector& other) noexcept = default;
Vector& Vector::operator=(Vector&& other) noexcept = default;
Vector::~Vector() = default;

Vector Vector::Uninitialized(PhysicalType type, size_t size) {
  const Buffer values = Buffer::Allocate(size * WidthOf(type));
  return Wrap(type, size, values.as<void>(), values.owner());
}

Vector Vector::Allocate(PhysicalType type, size_t size) {
  Vector vector = Uninitialized(type, size);
  std::memset(vector.mutable_raw_values(), 0, size * WidthOf(type));
  return vector;
}

Vector Vector::Wrap(PhysicalType type, size_t size, const void* values, Owner owner) {
  Vector vector;
  vector.type_ = type;
  vector.size_ = vector.slot_count_ = size;
  vector.values_ = values;
  vector.values_owner_ = std::move(owner);
  return vector;
}

Vector Vector::Constant(const Vector& value, size_t size) {
  Vector vector = value.is_constant() ? value : value.slots().Slice(value.SlotOf(0), 1);
  vector.encoding_ = Encoding::kConstant;
  vector.size_ = size;
  if (vector.validity_ != nullptr && vector.validity_[0] != 0) vector.validity_ = nullptr;
  return vector;
}

Vector Vector::Dictionary(Vector entries, size_t size, const RowIndex* indices, Owner owner) {
  entries.encoding_ = Encoding::kDictionary;
  entries.size_ = size;
  entries.indices_ = indices;
  entries.indices_owner_ = std::move(owner);
  return entries;
}

Vector Vector::Struct(std::vector<Vector> fields, size_t size) {
  Vector vector = Wrap(PhysicalType::kStruct, size, nullptr, nullptr);
  vector.children_ = std::make_shared<const std::vector<Vector>>(std::move(fields));
  return vector;
}

Vector Vector::List(Vector refs, Vector elements) {
  auto children = std::make_shared<std::vector<Vector>>();
  children->push_back(std::move(elements));
  refs.children_ = std::move(children);
  return refs;
}

Vector Vector::Nulls(const LogicalType& type, size_t size) {
  const PhysicalType physical = type.physical();
  Vector one = Allocate(physical, 1);
  if (physical == PhysicalType::kStruct) {
    one = Struct(Map(type.fields(), [](const auto& f) { return Nulls(f.type, 1); }), 1);
  } else if (physical == PhysicalType::kList) {
    one = List(std::move(one), Nulls(type.element(), 1).slots().Slice(0, 0));
  }
  one.SetNull(0);
  return Constant(one, size);
}

std::span<const Vector> Vector::children() const {
  return children_ ? std::span<const Vector>(*children_) : std::span<const Vector>();
}

Vector Vector::slots() const {
  Vector flat = *this;
  flat.encoding_ = Encoding::kFlat;
  flat.owns_validity_ = false;
  flat.size_ = slot_count_;
  flat.indices_ = nullptr;
  flat.indices_owner_ = nullptr;
  return flat;
}

Vector Vector::WithSlots(Vector slots) const {
  if (is_flat()) return slots;
  if (is_constant() || slots.is_constant()) return Constant(slots, size_);
  return Dictionary(Flatten(slots), size_, indices_, indices_owner_);
}

Vector Vector::Slice(size_t offset, size_t size) const {
  Vector slice = *this;
  slice.size_ = size;
  slice.owns_validity_ = false;
  if (is_dictionary()) slice.indices_ += offset;
  if (!is_flat()) return slice;
  slice.slot_count_ = size;
  if (validity_ != nullptr) slice.validity_ += offset;
  if (type_ == PhysicalType::kStruct) {
    slice.children_ = std::make_shared<const std::vector<Vector>>(
        Map(children(), [&](const Vector& field) { return field.Slice(offset, size); }));
  } else {
    slice.values_ = static_cast<const char*>(values_) + (offset * WidthOf(type_));
  }
  return slice;
}

uint8_t* Vector::mutable_validity() {
  if (!owns_validity_) {
    Buffer bytes = Buffer::Filled(slot_count_, 1);
    if (validity_ != nullptr) std::memcpy(bytes.as<void>(), validity_, slot_count_);
    SetValidity(std::move(bytes));
    owns_validity_ = true;
  }
  return const_cast<uint8_t*>(validity_);
}

void Vector::SetValidity(const uint8_t* validity, Owner owner) {
  validity_ = validity;
  validity_owner_ = std::move(owner);
  owns_validity_ = false;
}

void Vector::SetValidity(Buffer validity) {
  const auto* bytes = validity.as<uint8_t>();
  SetValidity(bytes, std::move(validity).owner());
}

void Vector::AddNullsOf(const Vector& other) {
  if (other.validity_ == nullptr) return;
  if (other.is_flat() && validity_ == nullptr) {
    SetValidity(other.validity_, other.validity_owner_);
    return;
  }
  owns_validity_ = false;  // A copy of this vector may share the bytes.
  uint8_t* valid = mutable_validity();
  const uint8_t* also = other.validity_;
  const size_t size = size_;
  if (other.is_flat()) {
    for (size_t i = 0; i < size; ++i) valid[i] &= also[i];
  } else {
    for (size_t i = 0; i < size; ++i) valid[i] &= also[other.SlotOf(i)];
  }
}

}  // namespace bowstring
