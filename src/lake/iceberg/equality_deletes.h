// The keys of some equality delete files, in one hash table.
#pragma once

#include <mutex>
#include <vector>

#include "lake/iceberg/delete_index.h"
#include "lake/iceberg/field_reader.h"
#include "vector/group_table.h"

namespace bowstring::iceberg {

// Each key has the sequence number of its newest delete, and a row is deleted if that is higher
// than its file's. So a row is looked up once, however many delete files there are. NULL equals
// NULL.
class EqualityDeletes {
 public:
  EqualityDeletes(FieldReader keys, const FileAccess& access, const TaskContext& query);

  Status Load(const DeleteGroup& group);

  // Reads the keys of a data file, and adds the positions of its deleted rows. Thread-safe.
  Status AddPositions(const ContentFile& data, std::vector<int64_t>* deleted) const;

 private:
  Status Add(const Batch& keys, int64_t sequence_number);

  FieldReader reader_;
  const FileAccess& access_;
  const TaskContext& query_;
  MemoryReservation memory_;
  std::mutex mutex_;
  GroupTable table_;
  // By group.
  std::vector<int64_t> sequence_numbers_;
};

}  // namespace bowstring::iceberg
