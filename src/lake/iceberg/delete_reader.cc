#include "lake/iceberg/delete_reader.h"

#include <algorithm>

namespace bowstring::iceberg {

Result<std::vector<int64_t>> DeleteReader::DeletedRows(size_t file) {
  const ContentFile& data = files_.data[file];
  ASSIGN_OR_RETURN(const Applicable shared, LoadFor(data));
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

Result<DeleteReader::Applicable> DeleteReader::LoadFor(const ContentFile& data) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(partition_, data.partition) != data.partition) {
    partition_keys_.clear();
    partition_positions_ = nullptr;
  }
  const DeleteScope& scope = index_.partitions[data.partition];
  if (partition_positions_ == nullptr && scope.positions.newest >= data.sequence_number) {
    auto positions = std::make_shared<PositionDeletes>(files_, index_, query_);
    RETURN_IF_ERROR(positions->Load(scope.positions, access_));
    partition_positions_ = std::move(positions);
  }
  Applicable applicable{partition_positions_};
  RETURN_IF_ERROR(LoadKeysFor(data, scope.equalities, &partition_keys_, &applicable));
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
