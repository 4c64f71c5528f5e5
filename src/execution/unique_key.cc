#include "execution/unique_key.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "runtime/parallel.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {

UniqueKey::UniqueKey(const std::vector<LogicalType>& types, const TaskContext& task)
    : task_(task), memory_(task.budget(), "check of a key"), values_(types) {}

Status UniqueKey::Account() {
  return memory_.GrowTo(values_.bytes() + (groups_.size() * sizeof(RowIndex)) +
                        (hash_bits_.size() * sizeof(uint64_t)));
}

Status UniqueKey::SetNewRows(const Batch& values) {
  groups_.resize(values.size);
  // With a word for each value, at most one in 64 of the table's other rows is a candidate.
  hash_bits_.resize(std::bit_ceil(std::max<size_t>(values.size, 256)));
  std::vector<uint64_t> hashes(std::min(values.size, task_.batch_size()));
  for (size_t first = 0; first < values.size; first += hashes.size()) {
    RETURN_IF_ERROR(task_.CheckRunning());
    const Batch part = Slice(values, first, std::min(hashes.size(), values.size - first));
    values_.FindOrAdd(part, groups_.data() + first);
    HashRows(part.columns, hashes.data());
    for (const uint64_t hash : std::span(hashes).first(part.size))
      hash_bits_[(hash >> 6) & (hash_bits_.size() - 1)] |= uint64_t{1} << (hash & 63);
    for (const Vector& column : part.columns) {
      for (size_t row = 0; column.validity() != nullptr && row < part.size; ++row) {
        if (column.IsNull(row)) groups_[first + row] = kNoRow;
      }
    }
    RETURN_IF_ERROR(Account());
  }
  is_taken_.resize(values_.size());
  return Status::OK();
}

std::vector<RowIndex> UniqueKey::Candidates(const Batch& values) const {
  const Buffer hashes = Buffer::Of<uint64_t>(values.size);
  HashRows(values.columns, hashes.as<uint64_t>());
  const size_t mask = hash_bits_.size() - 1;
  std::vector<RowIndex> rows;
  for (RowIndex row = 0; row < values.size; ++row) {
    const uint64_t hash = hashes.as<uint64_t>()[row];
    if (((hash_bits_[(hash >> 6) & mask] >> (hash & 63)) & 1) != 0) rows.push_back(row);
  }
  return rows;
}

Status UniqueKey::TakeValuesOf(const Table& table, std::span<const int> columns,
                               std::span<const int64_t> leaving) {
  if (groups_.empty()) return Status::OK();
  ASSIGN_OR_RETURN(const auto scan, table.Scan({WholeColumns(columns)}, task_));
  std::mutex mutex;
  const auto read_window = [&](ScanCursor* cursor, size_t size) {
    RETURN_IF_ERROR(task_.CheckRunning());
    Batch values{{}, size};
    for (size_t i = 0; i < columns.size(); ++i) {
      ASSIGN_OR_RETURN(values.columns.emplace_back(), cursor->Read(i, std::nullopt));
    }
    std::vector<RowIndex> rows = Candidates(values);
    std::erase_if(rows, [&, first = cursor->first_row_id().value()](RowIndex row) {
      return std::ranges::binary_search(leaving, static_cast<int64_t>(first + row));
    });
    if (rows.empty()) return Status::OK();
    std::vector<RowIndex> groups(rows.size());
    const std::scoped_lock lock(mutex);
    values_.FindOrAdd(Take(values, rows), groups.data());
    for (const RowIndex group : groups) {
      if (group < is_taken_.size()) is_taken_[group] = true;
    }
    return Account();
  };
  return ParallelFor(task_, std::min(task_.threads(), scan->morsel_count()), [&](size_t) {
    ASSIGN_OR_RETURN(const auto cursor, scan->MakeCursor());
    for (;;) {
      ASSIGN_OR_RETURN(const auto morsel, cursor->NextMorsel());
      if (!morsel) return Status::OK();
      for (;;) {
        ASSIGN_OR_RETURN(const size_t size, cursor->NextBatch(1));
        if (size == 0) break;
        RETURN_IF_ERROR(read_window(cursor.get(), size));
      }
    }
  });
}

}  // namespace bowstring
