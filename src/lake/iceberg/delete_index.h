// Which delete files may apply to which data files.
//
// Deletes apply to the data files of their own partition, except that equality deletes without a
// partition apply to all. Position deletes apply to data files that are no newer than they are, and
// equality deletes to those that are older. Delete files are grouped, and not listed for each data
// file, as there may be thousands of both.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lake/iceberg/content_files.h"

namespace bowstring::iceberg {

struct DeleteGroup {
  std::vector<const ContentFile*> files;
  // The highest of their sequence numbers.
  int64_t newest = INT64_MIN;

  void Add(const ContentFile& file);
  // In parallel.
  Status ForEach(const TaskContext& query,
                 const std::function<Status(const ContentFile&)>& read) const;
};

// By the ids of the key's fields.
using EqualityGroups = std::map<std::vector<int>, DeleteGroup>;

struct DeleteScope {
  DeleteGroup positions;
  EqualityGroups equalities;
  // The lowest sequence number of its data files.
  int64_t oldest_data = INT64_MAX;
};

// It points into the ContentFiles that it was made of.
struct DeleteIndex {
  static Result<DeleteIndex> Make(const ContentFiles& files);

  // False if no delete file applies to this one of the data files.
  bool MayDeleteFrom(const ContentFiles& files, size_t file) const;

  // By ContentFile::partition. Empty if there are no delete files.
  std::vector<DeleteScope> partitions;
  DeleteScope global;
  // By data file, the position deletes that name no other.
  std::vector<DeleteGroup> own_positions;
  // The data files, by the paths that position deletes give.
  std::unordered_map<std::string_view, size_t> data_by_path;
};

}  // namespace bowstring::iceberg
