#include "lake/iceberg/equality_deletes.h"

#include <algorithm>

namespace bowstring::iceberg {

EqualityDeletes::EqualityDeletes(FieldReader keys, const FileAccess& access,
                                 const TaskContext& query)
    : reader_(std::move(keys)),
      access_(access),
      query_(query),
      memory_(query.budget(), "scan of equality deletes", "compact the table"),
      table_(reader_.types()) {
  // Find needs the hash index, which ascending keys would do without.
  table_.Reserve(1);
}

Status EqualityDeletes::Load(const DeleteGroup& group) {
  return group.ForEach(query_, [&](const ContentFile& file) {
    return reader_.Read(file, access_, query_, [&](const Batch& keys, int64_t) {
      return Add(keys, file.sequence_number);
    });
  });
}

Status EqualityDeletes::Add(const Batch& keys, int64_t sequence_number) {
  std::vector<RowIndex> groups(keys.size);
  const std::scoped_lock lock(mutex_);
  table_.FindOrAdd(keys, groups.data());
  sequence_numbers_.resize(table_.size(), sequence_number);
  for (const RowIndex group : groups)
    sequence_numbers_[group] = std::max(sequence_numbers_[group], sequence_number);
  return memory_.GrowTo(table_.bytes() + (sequence_numbers_.capacity() * sizeof(int64_t)));
}

Status EqualityDeletes::AddPositions(const ContentFile& data, std::vector<int64_t>* deleted) const {
  if (table_.size() == 0) return Status::OK();
  RowHasher hasher;
  std::vector<RowIndex> groups;
  return reader_.Read(data, access_, query_, [&](const Batch& keys, int64_t first_row) {
    groups.resize(keys.size);
    table_.Find(keys, groups.data(), TagsOf(hasher.Hash(keys)).as<uint32_t>());
    for (int64_t row = 0; row < std::ssize(groups); ++row) {
      if (groups[row] != kNoRow && sequence_numbers_[groups[row]] > data.sequence_number)
        deleted->push_back(first_row + row);
    }
    return Status::OK();
  });
}

}  // namespace bowstring::iceberg
