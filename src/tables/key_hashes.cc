#include "tables/key_hashes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "runtime/cancellation.h"
#include "vector/from_arrow.h"
#include "vector/hash.h"

namespace bowstring {
namespace {

uint32_t FingerprintOf(uint64_t hash) { return std::max<uint32_t>(hash >> 32, 1); }

}  // namespace

KeyHashes::KeyHashes(std::vector<int> columns, size_t rows)
    : columns_(std::move(columns)), slots_(std::bit_ceil(std::max<size_t>(2 * rows, 1024))) {}

size_t KeyHashes::FindSlot(uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  while (slots_[slot] != 0 && slots_[slot] != FingerprintOf(hash)) slot = (slot + 1) & mask;
  return slot;
}

Status KeyHashes::Add(const arrow::Schema& schema, const arrow::RecordBatch& rows) {
  constexpr int64_t kStep = 4096;
  std::vector<ArrowReader> readers = ReadersOf(schema, columns_);
  std::vector<uint64_t> hashes;
  for (int64_t first = 0; first < rows.num_rows(); first += kStep) {
    CheckCancelled();
    hashes.resize(std::min(kStep, rows.num_rows() - first));
    std::vector<Vector> values;
    for (size_t i = 0; i < columns_.size(); ++i) {
      ASSIGN_OR_RETURN(values.emplace_back(),
                       readers[i].Read(rows.column_data(columns_[i]), first, hashes.size()));
    }
    HashRows(values, hashes.data());
    size_ += hashes.size();
    for (const uint64_t hash : hashes) slots_[FindSlot(hash)] = FingerprintOf(hash);
  }
  return Status::OK();
}

bool KeyHashes::MayHaveAny(const Batch& values) const {
  std::vector<uint64_t> hashes(values.size);
  HashRows(values.columns, hashes.data());
  for (size_t row = 0; row < values.size; ++row) {
    const auto is_null = [row](const Vector& column) { return column.IsNull(row); };
    if (slots_[FindSlot(hashes[row])] != 0 && std::ranges::none_of(values.columns, is_null))
      return true;
  }
  return false;
}

}  // namespace bowstring
