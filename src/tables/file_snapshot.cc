#include "tables/file_snapshot.h"

#include <arrow/filesystem/filesystem.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/paths.h"
#include "tables/file_source.h"
#include "tables/file_table.h"

namespace bowstring {

FileTable::Definition KeepSplit(FileTable::Definition definition, TableSplit split) {
  const std::vector<int64_t> sizes = std::move(definition.sizes);
  const auto size_of = [](int64_t size) {
    return static_cast<uint64_t>(std::max<int64_t>(size, 1));
  };
  uint64_t total = 0;
  for (const int64_t size : sizes) total += size_of(size);
  std::vector<size_t> kept;
  std::vector<TableSplit> splits;
  uint64_t first = 0;
  for (size_t file = 0; file < sizes.size(); first += size_of(sizes[file++])) {
    const uint64_t size = size_of(sizes[file]);
    const auto within = [&](uint64_t fraction) {
      return std::clamp(split.Of(total, fraction), first, first + size) - first;
    };
    if (within(split.begin) == within(split.end)) continue;
    kept.push_back(file);
    splits.push_back({within(split.begin), within(split.end), size});
  }
  definition.file_set.row_counts.clear();
  definition.sizes = Map(kept, [&](size_t file) { return sizes[file]; });
  definition.file_names = Map(kept, [&](size_t file) { return definition.file_names[file]; });
  for (std::vector<FileColumn>* columns : {&definition.constant, &definition.fallback}) {
    for (FileColumn& column : *columns)
      column.values = Map(kept, [&](size_t file) { return column.values[file]; });
  }
  definition.file_set.open = [open = definition.file_set.open, kept,
                              splits](size_t i) -> Result<TablePtr> {
    ASSIGN_OR_RETURN(TablePtr table, open(kept[i]));
    return SplitOf(std::move(table), splits[i]);
  };
  if (definition.may_hold) {
    definition.may_hold = [may_hold = definition.may_hold, kept](size_t i, const auto&... test) {
      return may_hold(kept[i], test...);
    };
  }
  return definition;
}

Result<std::vector<ListedFile>> FindAgain(const FileSnapshot& snapshot, const TaskContext& query) {
  const FileAccess access(query.options());
  return TryMap(snapshot.files, [&](const FileSnapshot::File& wanted) -> Result<ListedFile> {
    RETURN_IF_ERROR(query.CheckRunning());
    if (access.is_confined()) RETURN_IF_ERROR(access.Resolve(wanted.path));
    // Its reads will check the version, so only the files that are read cost a request.
    if (auto remote = InputFile::OfVersion(wanted.version, access))
      return ListedFile{std::move(*remote), wanted.folders};
    if (IsHttpUrl(wanted.path)) {
      return Error(ErrorCode::kNotOnWorker, "a worker cannot tell whether ",
                   QuoteString(wanted.path), " has changed")
          .Detail("its server gives neither an ETag nor a time of change that has passed")
          .ToStatus();
    }
    const arrow::fs::FileInfo info = access.Info(wanted.path).ValueOr({});
    if (!info.IsFile()) {
      return Error(ErrorCode::kNotOnWorker, "a worker cannot see ", QuoteString(wanted.path))
          .Hint("keep the file where every worker finds it under this path")
          .ToStatus();
    }
    InputFile file(wanted.name, info, access);
    if (file.Version() == wanted.version) return ListedFile{std::move(file), wanted.folders};
    return Error(ErrorCode::kNotOnWorker, "a worker sees another ", QuoteString(wanted.path),
                 " than the query was planned for")
        .Detail("its size or its time of change differs")
        .Hint("if the file has changed, make the frame again")
        .ToStatus();
  });
}

Result<TablePtr> OpenSplit(const FileSnapshot& snapshot, TableSplit split,
                           const std::shared_ptr<InferenceSample>& inference_sample,
                           const TaskContext& query) {
  ASSIGN_OR_RETURN(const std::vector<ListedFile> files, FindAgain(snapshot, query));
  for (const Chunk& chunk : snapshot.extra_sample) inference_sample->Add(chunk);
  ASSIGN_OR_RETURN(FileTable::Definition definition,
                   FileSource::Reopen(snapshot, files, inference_sample, query));
  return std::make_shared<const FileTable>(KeepSplit(std::move(definition), split));
}

}  // namespace bowstring
