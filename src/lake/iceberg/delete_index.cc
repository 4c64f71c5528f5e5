#include "lake/iceberg/delete_index.h"

#include <algorithm>

#include "common/identifier.h"
#include "io/background_task.h"
#include "io/paths.h"
#include "runtime/parallel.h"

namespace bowstring::iceberg {
namespace {

// Version 1 drops a partition field by making it void.
bool IsUnpartitioned(const PartitionSpec& spec) {
  return std::ranges::all_of(spec, [](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid;
  });
}

void AddDeletes(const ContentFiles& files, const ContentFile& deletes, DeleteIndex* index) {
  const ManifestEntry& entry = *deletes.entry;
  DeleteScope& partition = index->partitions[deletes.partition];
  if (entry.content == Content::kEqualityDeletes) {
    DeleteScope& scope = IsUnpartitioned(*deletes.spec) ? index->global : partition;
    if (deletes.sequence_number > scope.oldest_data)
      scope.equalities[entry.equality_ids].Add(deletes);
  } else if (!entry.only_data_file) {
    if (deletes.sequence_number >= partition.oldest_data) partition.positions.Add(deletes);
  } else if (const auto found = index->data_by_path.find(*entry.only_data_file);
             found != index->data_by_path.end()) {
    const ContentFile& data = files.data[found->second];
    if (data.partition == deletes.partition && deletes.sequence_number >= data.sequence_number)
      index->own_positions[found->second].Add(deletes);
  }
}

}  // namespace

void DeleteGroup::Add(const ContentFile& file) {
  files.push_back(&file);
  newest = std::max(newest, file.sequence_number);
}

Status DeleteGroup::ForEach(const TaskContext& query,
                            const std::function<Status(const ContentFile&)>& read) const {
  // Such a file costs a wait and little memory, so many more than the query's threads are read at
  // once.
  const auto is_small_and_remote = [](const ContentFile* file) {
    constexpr int64_t kSmall = 64 << 10;
    return file->entry->size <= kSmall && IsUrl(file->path);
  };
  std::vector<const ContentFile*> ordered = files;
  const auto others = std::ranges::partition(ordered, is_small_and_remote);
  RETURN_IF_ERROR(
      InBackground(ordered.size() - others.size(), [&](size_t i) { return read(*ordered[i]); }));
  return ParallelFor(query, others.size(), [&](size_t i) { return read(*others[i]); });
}

Result<DeleteIndex> DeleteIndex::Make(const ContentFiles& files) {
  DeleteIndex index;
  if (files.deletes.empty()) return index;
  const auto partition_of = [&](const ContentFile& file) -> DeleteScope& {
    index.partitions.resize(std::max(index.partitions.size(), file.partition + 1));
    return index.partitions[file.partition];
  };
  for (const ContentFile& data : files.data) {
    if (!index.data_by_path.emplace(data.entry->path, index.data_by_path.size()).second) {
      return Error(ErrorCode::kInvalidFile, "a table lists ", QuoteString(data.path), " twice")
          .Detail("so it is not defined which of its rows are deleted")
          .ToStatus();
    }
    for (DeleteScope* scope : {&partition_of(data), &index.global})
      scope->oldest_data = std::min(scope->oldest_data, data.sequence_number);
  }
  index.own_positions.resize(files.data.size());
  for (const ContentFile& deletes : files.deletes) {
    partition_of(deletes);
    AddDeletes(files, deletes, &index);
  }
  return index;
}

bool DeleteIndex::MayDeleteFrom(const ContentFiles& files, size_t file) const {
  if (partitions.empty()) return false;
  const ContentFile& data = files.data[file];
  const DeleteScope& partition = partitions[data.partition];
  const auto is_newer = [&](const auto& key) { return key.second.newest > data.sequence_number; };
  return !own_positions[file].files.empty() || partition.positions.newest >= data.sequence_number ||
         std::ranges::any_of(partition.equalities, is_newer) ||
         std::ranges::any_of(global.equalities, is_newer);
}

}  // namespace bowstring::iceberg
