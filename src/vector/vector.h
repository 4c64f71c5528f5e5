// A column of values in flight.
#pragma once

#include <cassert>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "types/logical_type.h"
#include "vector/buffer.h"
#include "vector/physical.h"

namespace bowstring {

using RowIndex = uint32_t;

// Rows picked from a vector or batch.
using Selection = std::span<const RowIndex>;

// In a selection for TakeOrNull: no row, so NULL.
inline constexpr RowIndex kNoRow = UINT32_MAX;

// A column in one of three encodings. Once handed on it is immutable; copies and slices share its
// memory, so anyone may keep one. Each row's value and validity are in a slot:
//
//   flat        row i is in slot i
//   constant    every row is in slot 0
//   dictionary  row i is in slot indices()[i]; NULL is an entry like any other
//
// The slot of a NULL is arbitrary but readable: a boolean is 0 or 1, a string or list is valid.
// Memory may be Arrow's, so never read past the last slot. A vector knows only its physical type;
// the SQL type is in the plan.
class Vector {
 public:
  enum class Encoding : uint8_t { kFlat, kConstant, kDictionary };

  // Not inline: five shared pointers are much code to repeat in every kernel.
  Vector();
  Vector(const Vector& other) noexcept;
  Vector(Vector&& other) noexcept;
  Vector& operator=(const Vector& other) noexcept;
  Vector& operator=(Vector&& other) noexcept;
  ~Vector();

  // A flat vector without NULLs, to be filled through mutable_values(). Values start as zero,
  // false or empty.
  static Vector Allocate(PhysicalType type, size_t size);
  // The same, for callers that write every slot.
  static Vector Uninitialized(PhysicalType type, size_t size);
  // A flat vector over memory that `owner` keeps alive.
  static Vector Wrap(PhysicalType type, size_t size, const void* values, Owner owner);
  // `size` copies of the first row of `value`.
  static Vector Constant(const Vector& value, size_t size);
  // `entries` is flat. Batches that share their entries let work on an entry be done once.
  static Vector Dictionary(Vector entries, size_t size, const RowIndex* indices, Owner owner);
  // Each field has `size` rows, in any encoding. A NULL struct's fields are arbitrary.
  static Vector Struct(std::vector<Vector> fields, size_t size);
  // `refs` is a flat kList vector; `elements` is flat.
  static Vector List(Vector refs, Vector elements);
  // A constant.
  static Vector Nulls(const LogicalType& type, size_t size);

  PhysicalType type() const { return type_; }
  size_t size() const { return size_; }
  Encoding encoding() const { return encoding_; }
  bool is_flat() const { return encoding_ == Encoding::kFlat; }
  bool is_constant() const { return encoding_ == Encoding::kConstant; }
  bool is_dictionary() const { return encoding_ == Encoding::kDictionary; }

  // By slot.
  template <typename T>
  const T* values() const {
    assert(sizeof(T) == WidthOf(type_));
    return static_cast<const T*>(values_);
  }
  const void* raw_values() const { return values_; }
  // By slot: a byte each, 1 for a value and 0 for NULL. Null if no slot is NULL.
  const uint8_t* validity() const { return validity_; }
  // By slot: a struct's fields. For a list, one vector of all elements.
  std::span<const Vector> children() const;
  // Keeps alive what strings and opaque values point at.
  const Owner& heap() const { return heap_; }
  // Keeps values() alive.
  const Owner& values_owner() const { return values_owner_; }

  const RowIndex* indices() const { return indices_; }
  size_t slot_count() const { return slot_count_; }
  // All slots as a flat vector: a dictionary's entries, a constant's one value.
  Vector slots() const;
  // Whether both have the very same slots in memory. Hold on to a vector to compare with it later.
  bool SharesSlots(const Vector& other) const {
    return values_ == other.values_ && validity_ == other.validity_ &&
           children_ == other.children_ && slot_count_ == other.slot_count_;
  }
  // These rows' encoding over other slots, such as a function's results on slots().
  Vector WithSlots(Vector slots) const;

  // Row by row, in any encoding; for paths that are not hot.
  size_t SlotOf(size_t row) const {
    if (is_flat()) return row;
    return is_constant() ? 0 : indices_[row];
  }
  bool IsNull(size_t row) const { return validity_ != nullptr && validity_[SlotOf(row)] == 0; }
  template <typename T>
  const T& At(size_t row) const {
    return values<T>()[SlotOf(row)];
  }

  Vector Slice(size_t offset, size_t size) const;

  // Only for the maker of a flat vector, before handing it on.
  template <typename T>
  T* mutable_values() {
    return const_cast<T*>(values<T>());
  }
  void* mutable_raw_values() { return const_cast<void*>(values_); }
  // The first call gives the vector validity bytes of its own, keeping the NULLs it had.
  uint8_t* mutable_validity();
  void SetNull(size_t row) {
    (owns_validity_ ? const_cast<uint8_t*>(validity_) : mutable_validity())[row] = 0;
  }
  void SetValidity(const uint8_t* validity, Owner owner);
  void SetValidity(Buffer validity);
  // Makes NULL, too, every row that is NULL in `other`, which may have any encoding.
  void AddNullsOf(const Vector& other);
  void KeepAlive(Owner heap) { heap_ = JoinOwners(std::move(heap_), std::move(heap)); }

 private:
  PhysicalType type_ = PhysicalType::kBool;
  Encoding encoding_ = Encoding::kFlat;
  bool owns_validity_ = false;
  size_t size_ = 0;
  size_t slot_count_ = 0;
  const void* values_ = nullptr;
  const uint8_t* validity_ = nullptr;
  const RowIndex* indices_ = nullptr;
  Owner values_owner_;
  Owner validity_owner_;
  Owner indices_owner_;
  Owner heap_;
  std::shared_ptr<const std::vector<Vector>> children_;
};

// Rows in flight. The count is kept apart because a batch may have no columns.
struct Batch {
  std::vector<Vector> columns;
  size_t size = 0;
};

// Room for a selection, as the kernels that write one need it.
class SelectionBuffer {
 public:
  // Loses the rows if it has to grow.
  RowIndex* Reserve(size_t rows) {
    if (!buffer_ || rows * sizeof(RowIndex) > buffer_.size()) buffer_ = Buffer::Of<RowIndex>(rows);
    return data();
  }
  RowIndex* data() const { return buffer_.as<RowIndex>(); }
  Selection first(size_t rows) const { return {data(), rows}; }

 private:
  Buffer buffer_;
};

}  // namespace bowstring
