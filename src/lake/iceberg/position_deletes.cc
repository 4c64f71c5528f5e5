#include "lake/iceberg/position_deletes.h"

#include <roaring/roaring64map.hh>

#include "common/identifier.h"
#include "lake/iceberg/field_reader.h"

namespace bowstring::iceberg {
namespace {

FieldReader PathAndPositionReader() {
  const auto column = [](const char* name, LogicalType type, int id) {
    return LakeField{.name = name, .type = std::move(type), .id = id, .stored_names = {name}};
  };
  return {{column("file_path", LogicalType::Varchar(), kDeletedFilePathId),
           column("pos", LogicalType::BigInt(), kDeletedPositionId)},
          {kDeletedFilePathId, kDeletedPositionId}};
}

}  // namespace

struct PositionDeletes::Bitmap {
  roaring::Roaring64Map positions;
  size_t reserved = 0;
};

PositionDeletes::PositionDeletes(const ContentFiles& files, const DeleteIndex& index,
                                 const TaskContext& query)
    : files_(files),
      index_(index),
      query_(query),
      memory_(query.budget(), "scan of position deletes", "compact the table") {}

PositionDeletes::~PositionDeletes() = default;

Status PositionDeletes::Load(const DeleteGroup& group, const FileAccess& access) {
  const FieldReader reader = PathAndPositionReader();
  return group.ForEach(query_, [&](const ContentFile& file) {
    return reader.Read(file, access, query_,
                       [&](const Batch& rows, int64_t) { return Add(file, rows); });
  });
}

Status PositionDeletes::Add(const ContentFile& deletes, const Batch& rows) {
  const Vector &paths = rows.columns[0], &positions = rows.columns[1];
  for (size_t row = 0; row < rows.size; ++row) {
    if (!paths.IsNull(row) && !positions.IsNull(row) && positions.At<int64_t>(row) >= 0) continue;
    return Error(ErrorCode::kInvalidFile, "cannot read ", QuoteString(deletes.path))
        .Detail("a deleted row has no file or no position")
        .ToStatus();
  }
  const std::scoped_lock lock(mutex_);
  // The rows are sorted by path, so each run of one path is looked up once.
  for (size_t begin = 0, end = 0; begin < rows.size; begin = end) {
    const std::string_view path = paths.At<StringRef>(begin).view();
    while (end < rows.size && paths.At<StringRef>(end).view() == path) ++end;
    const auto found = index_.data_by_path.find(path);
    if (found == index_.data_by_path.end()) continue;
    const ContentFile& data = files_.data[found->second];
    if (data.partition != deletes.partition || data.sequence_number > deletes.sequence_number)
      continue;
    std::unique_ptr<Bitmap>& bitmap = by_file_[found->second];
    if (bitmap == nullptr) bitmap = std::make_unique<Bitmap>();
    for (size_t row = begin; row < end; ++row)
      bitmap->positions.add(static_cast<uint64_t>(positions.At<int64_t>(row)));
    RETURN_IF_ERROR(memory_.Resize(&bitmap->reserved, bitmap->positions.getSizeInBytes()));
  }
  return Status::OK();
}

void PositionDeletes::AddPositions(size_t file, std::vector<int64_t>* deleted) const {
  const auto found = by_file_.find(file);
  if (found == by_file_.end()) return;
  for (const uint64_t position : found->second->positions)
    deleted->push_back(static_cast<int64_t>(position));
}

}  // namespace bowstring::iceberg
