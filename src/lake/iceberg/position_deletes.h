// The rows that some position delete files name, as a compressed bitmap for each data file.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "lake/iceberg/delete_index.h"

namespace bowstring::iceberg {

class PositionDeletes {
 public:
  PositionDeletes(const ContentFiles& files, const DeleteIndex& index, const TaskContext& query);
  ~PositionDeletes();

  // Keeps the positions in those data files that each delete file applies to.
  Status Load(const DeleteGroup& group, const FileAccess& access);

  // Adds those of one of the data files.
  void AddPositions(size_t file, std::vector<int64_t>* deleted) const;

 private:
  struct Bitmap;

  Status Add(const ContentFile& deletes, const Batch& rows);

  const ContentFiles& files_;
  const DeleteIndex& index_;
  const TaskContext& query_;
  MemoryReservation memory_;
  std::mutex mutex_;
  std::unordered_map<size_t, std::unique_ptr<Bitmap>> by_file_;
};

}  // namespace bowstring::iceberg
