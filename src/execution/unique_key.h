// Finding the new rows that would repeat a value of a UNIQUE or PRIMARY KEY constraint.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/table.h"
#include "vector/group_table.h"

namespace bowstring {

// The new rows' values go into a hash table, and one scan of the key's
// columns marks those that the table has already. A bitmap of the new values' hashes keeps nearly
// all other rows out of the hash table. A value with a NULL in it equals no other.
class UniqueKey {
 public:
  UniqueKey(const std::vector<LogicalType>& types, const TaskContext& task);

  // `values` has the key's columns of all new rows. Once.
  Status SetNewRows(const Batch& values);

  // Takes the values that the table has in `columns`, but for those of the rows with the ascending
  // ids `leaving`.
  Status TakeValuesOf(const Table& table, std::span<const int> columns,
                      std::span<const int64_t> leaving);

  bool IsTaken(size_t row) const { return groups_[row] != kNoRow && is_taken_[groups_[row]]; }
  void TakeValueOf(size_t row) {
    if (groups_[row] != kNoRow) is_taken_[groups_[row]] = true;
  }

 private:
  // The rows whose hashes are in the bitmap.
  std::vector<RowIndex> Candidates(const Batch& values) const;
  Status Account();

  const TaskContext& task_;
  MemoryReservation memory_;
  GroupTable values_;
  // For each new row.
  std::vector<RowIndex> groups_;
  // For each group of the new rows.
  std::vector<bool> is_taken_;
  // Its size is a power of two.
  std::vector<uint64_t> hash_bits_;
};

}  // namespace bowstring
