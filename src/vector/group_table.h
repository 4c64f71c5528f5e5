// Numbering the distinct rows of some key columns. NULL is a value like any other here.
#pragma once

#include <span>
#include <vector>

#include "vector/code_cache.h"
#include "vector/column_builder.h"

namespace bowstring {

class GroupTable {
 public:
  // With no keys there is one group, from the start.
  explicit GroupTable(const std::vector<LogicalType>& types);

  // Writes each row's group. New groups get the next numbers.
  void FindOrAdd(const Batch& keys, RowIndex* groups);

  void Reserve(size_t groups);
  // Frees what only FindOrAdd needs, which is not called again.
  void Seal();

  size_t size() const { return size_; }
  size_t bytes() const;
  // A row for each group.
  Batch keys() const;

 private:
  void FindByHash(const Batch& keys, RowIndex* groups);

  std::vector<ColumnBuilder> keys_;
  size_t size_;
  // Open addressing. A slot has the upper half of the hash, and below it the group plus one. That
  // half also gives the position, so growing needs no keys.
  Buffer slots_;
  int shift_ = 64;
  size_t capacity_ = 0;
  CodeCache cache_;
};

}  // namespace bowstring
