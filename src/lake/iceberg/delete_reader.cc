#include "lake/iceberg/delete_reader.h"

#include <algorithm>

#include "io/background_task.h"
#include "io/paths.h"

namespace bowstring::iceberg {

Result<std::vector<int64_t>> DeleteReader::DeletedRows(size_t file) {
  const ContentFile& data = files_.data[file];
  ASSIGN_OR_RETURN(const Applicable shared, LoadFor(file));
  PositionDeletes own(files_, index_, query_);
  RETURN_IF_ERROR(own.Load(index_.own_positions[file], access_));

  // Each source adds a sorted run.
  std::vector<int64_t> deleted;
  own.AddPositions(file, &deleted);
  auto merged = std::ssize(deleted);
  const auto merge = [&] {
    std::ranges::inplace_merge(deleted, deleted.begin() + merged);
    deleted.erase(std::ranges::unique(deleted).begin(), deleted.end());
    merged = std::ssize(deleted);
  };
  if (shared.positions != nullptr) shared.positions->AddPositions(file, &deleted);
  merge();
  for (const auto& keys : shared.equalities) {
    RETURN_IF_ERROR(keys->AddPositions(data, &deleted));
    merge();
  }
  return deleted;
}

// Remote files are opened several at once, and so come in no exact order. The deletes of nearby
// partitions are then kept too, unless memory is short.
DeleteReader::PartitionDeletes& DeleteReader::EnterPartitionOf(size_t file) {
  const ContentFile& data = files_.data[file];
  const MemoryBudget& budget = *query_.budget();
  const bool keeps_nearby = IsUrl(data.path) && budget.used() < budget.limit() / 4;
  std::erase_if(partitions_, [&](const auto& other) {
    const bool is_nearby = other.second.file + BackgroundTask::kThreads >= file;
    return other.first != data.partition && !(keeps_nearby && is_nearby);
  });
  PartitionDeletes& partition = partitions_[data.partition];
  partition.file = file;
  return partition;
}

Result<DeleteReader::Applicable> DeleteReader::LoadFor(size_t file) {
  const ContentFile& data = files_.data[file];
  const std::scoped_lock lock(mutex_);
  PartitionDeletes& partition = EnterPartitionOf(file);
  const DeleteScope& scope = index_.partitions[data.partition];
  if (partition.positions == nullptr && scope.positions.newest >= data.sequence_number) {
    auto positions = std::make_shared<PositionDeletes>(files_, index_, query_);
    RETURN_IF_ERROR(positions->Load(scope.positions, access_));
    partition.positions = std::move(positions);
  }
  Applicable applicable{partition.positions};
  RETURN_IF_ERROR(LoadKeysFor(data, scope.equalities, &partition.keys, &applicable));
  RETURN_IF_ERROR(LoadKeysFor(data, index_.global.equalities, &global_keys_, &applicable));
  return applicable;
}

Status DeleteReader::LoadKeysFor(const ContentFile& data, const EqualityGroups& groups,
                                 LoadedKeys* loaded, Applicable* applicable) const {
  for (const auto& [ids, group] : groups) {
    if (group.newest <= data.sequence_number) continue;
    if (!loaded->contains(&group)) {
      ASSIGN_OR_RETURN(FieldReader reader, FieldReader::OfTable(table_, ids));
      auto keys = std::make_shared<EqualityDeletes>(std::move(reader), access_, query_);
      RETURN_IF_ERROR(keys->Load(group));
      loaded->emplace(&group, std::move(keys));
    }
    applicable->equalities.push_back(loaded->at(&group));
  }
  return Status::OK();
}

}  // namespace bowstring::iceberg
