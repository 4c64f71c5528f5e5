// Collecting rows from many batches.
#pragma once

#include <vector>

#include "vector/string_heap.h"
#include "vector/vector.h"

namespace bowstring {

// A growing flat column of any type. It copies long strings, so it does not pin its inputs.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(const LogicalType& type);

  void Append(const Vector& vector);
  void Append(const Vector& vector, Selection rows);

  size_t size() const { return size_; }
  // Memory held, for the budget.
  size_t bytes() const;

  // The rows so far, without copying. Stays valid while more are appended.
  Vector View() const;

 private:
  void AppendFlat(const Vector& flat);
  void MakeRoom(size_t more);
  void AdoptReferences(const Vector& vector);

  PhysicalType type_;
  size_t width_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Buffer values_;
  Buffer validity_;
  StringHeap strings_;
  std::shared_ptr<std::vector<Owner>> opaque_owners_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace bowstring
