#include "eval/logic.h"

#include <bit>

#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {

Vector Connect(bool decisive, const Vector& left, const Vector& right) {
  const size_t size = left.size();
  const Vector a = Flatten(left);
  const Vector b = Flatten(right);
  Vector result = Vector::Uninitialized(PhysicalType::kBool, size);
  const uint8_t* x = a.values<uint8_t>();
  const uint8_t* y = b.values<uint8_t>();
  uint8_t* __restrict out = result.mutable_values<uint8_t>();
  if (a.validity() == nullptr && b.validity() == nullptr) {
    for (size_t i = 0; i < size; ++i) out[i] = decisive ? x[i] | y[i] : x[i] & y[i];
    return result;
  }
  uint8_t* __restrict valid = result.mutable_validity();
  const Buffer ones = Buffer::Filled(size, 1);
  const uint8_t* has_x = a.validity() != nullptr ? a.validity() : ones.as<uint8_t>();
  const uint8_t* has_y = b.validity() != nullptr ? b.validity() : ones.as<uint8_t>();
  const uint8_t flip = decisive ? 0 : 1;
  for (size_t i = 0; i < size; ++i) {
    const uint8_t settled = (has_x[i] & (x[i] ^ flip)) | (has_y[i] & (y[i] ^ flip));
    out[i] = settled ^ flip;
    valid[i] = settled | (has_x[i] & has_y[i]);
  }
  return result;
}

Vector Negate(const Vector& booleans) {
  const Vector flat = Flatten(booleans);
  Vector result = Vector::Uninitialized(PhysicalType::kBool, flat.size());
  std::transform(flat.values<uint8_t>(), flat.values<uint8_t>() + flat.size(),
                 result.mutable_values<uint8_t>(), [](uint8_t value) { return value ^ 1; });
  result.AddNullsOf(flat);
  return result;
}

Vector TestNull(const Vector& values) {
  Vector result = Vector::Allocate(PhysicalType::kBool, values.size());
  if (const uint8_t* valid = values.validity()) {
    auto* out = result.mutable_values<uint8_t>();
    for (size_t row = 0; row < values.size(); ++row) out[row] = valid[values.SlotOf(row)] ^ 1;
  }
  return result;
}

ValueSet::ValueSet(std::span<const Value> values) {
  std::vector<Vector> members = {values[0].vector().Slice(0, 0)};
  for (const Value& value : values) {
    has_null_ |= value.is_null();
    if (!value.is_null()) members.push_back(value.vector());
  }
  members_ = Concatenate(members);
  hashes_.resize(members_.size());
  HashVector(members_, hashes_.data());
  slots_.assign(std::bit_ceil((8 * members_.size()) + 1), kNoRow);
  for (RowIndex member = 0; member < members_.size(); ++member) {
    size_t slot = hashes_[member] & (slots_.size() - 1);
    while (slots_[slot] != kNoRow && CompareRows(members_, member, members_, slots_[slot]) != 0) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    slots_[slot] = member;
  }
}

Vector ValueSet::Contains(const Vector& values) const {
  constexpr size_t kMostScanned = 8;
  const Vector flat = Flatten(values);
  const size_t size = flat.size();
  Vector result = Vector::Allocate(PhysicalType::kBool, size);
  uint8_t* __restrict found = result.mutable_values<uint8_t>();
  if (members_.size() <= kMostScanned) {
    for (size_t member = 0; member < members_.size(); ++member) {
      const Vector equal =
          Compare(CompareOp::kEqual, flat, Vector::Constant(members_.Slice(member, 1), size));
      const uint8_t* hits = equal.values<uint8_t>();
      for (size_t row = 0; row < size; ++row) found[row] |= hits[row];
    }
  } else {
    std::vector<uint64_t> hashes(size);
    HashVector(flat, hashes.data());
    const size_t mask = slots_.size() - 1;
    for (size_t row = 0; row < size; ++row) {
      for (size_t slot = hashes[row] & mask; slots_[slot] != kNoRow && found[row] == 0;
           slot = (slot + 1) & mask) {
        found[row] = hashes_[slots_[slot]] == hashes[row] &&
                     CompareRows(flat, row, members_, slots_[slot]) == 0;
      }
    }
  }
  if (has_null_) result.SetValidity(found, result.values_owner());
  result.AddNullsOf(flat);
  return result;
}

}  // namespace bowstring
