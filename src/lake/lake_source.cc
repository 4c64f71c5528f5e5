#include "lake/lake_source.h"

#include "common/identifier.h"
#include "io/paths.h"
#include "lake/iceberg/file_locator.h"
#include "lake/loaders.h"
#include "lake/snapshot_table.h"

namespace bowstring {
namespace {

Result<SnapshotLoader> LoaderOf(TableFormat format, const std::string& location,
                                const FileOptions& options, const FileAccess& access,
                                const BindContext& context) {
  const bool is_delta = format == TableFormat::kDelta;
  OptionReader reader(options);
  ASSIGN_OR_RETURN(SnapshotLoader load,
                   (is_delta ? DeltaLoader : IcebergLoader)(location, &reader, access, context));
  RETURN_IF_ERROR(reader.Finish(is_delta ? "reading Delta" : "reading Iceberg"));
  return load;
}

std::optional<TableFormat> FormatOfFolder(const std::string& path, const FileAccess& access) {
  // Each look at a URL is a request, which a path that is named as a file is spared.
  if (IsUrl(path) && FormatOfName(path)) return std::nullopt;
  const Result<std::string> absolute = AbsolutePath(path);
  return absolute.ok() ? TableFormatOf(*absolute, access) : std::nullopt;
}

}  // namespace

Result<std::shared_ptr<FileSource>> MakeLakeSource(const std::vector<std::string>& paths,
                                                   TableFormat format, const FileOptions& options,
                                                   const FileAccess& access,
                                                   const BindContext& context) {
  if (paths.size() != 1) {
    return Error(ErrorCode::kInvalidArgument, "a Delta or Iceberg table has one path")
        .Hint("read each table, and combine them with UNION ALL BY NAME")
        .ToStatus();
  }
  // So that the location which a table's catalog gives can be passed as it is.
  const std::string path =
      format == TableFormat::kIceberg ? iceberg::WithUsualScheme(paths[0]) : paths[0];
  ASSIGN_OR_RETURN(PathPattern pattern, PathPattern::Make(path, access));
  ASSIGN_OR_RETURN(const std::string location, AbsolutePath(path));
  ASSIGN_OR_RETURN(SnapshotLoader load, LoaderOf(format, location, options, access, context));
  const auto open = [load = std::move(load)](const TaskContext& query) {
    return load(query).Map(TableOfSnapshot);
  };
  return FileSource::OfLake(std::move(pattern), format, options, open);
}

Result<std::shared_ptr<FileSource>> FindLakeSource(const std::vector<std::string>& paths,
                                                   const FileOptions& options,
                                                   const DeclaredColumns& declared,
                                                   const FileAccess& access,
                                                   const BindContext& context) {
  std::optional<TableFormat> format;
  if (const std::optional<std::string> given = OptionReader(options).Text("format")) {
    if (EqualsIgnoreCase(*given, "delta")) format = TableFormat::kDelta;
    if (EqualsIgnoreCase(*given, "iceberg")) format = TableFormat::kIceberg;
  } else if (paths.size() == 1) {
    format = FormatOfFolder(paths[0], access);
  }
  if (!format || format == TableFormat::kHudi) return nullptr;
  if (!declared.fields.empty()) {
    return Error(ErrorCode::kInvalidArgument, "a Delta or Iceberg table states its own columns")
        .Hint("leave out the list of columns")
        .ToStatus();
  }
  FileOptions others = options;
  std::erase_if(others,
                [](const auto& option) { return EqualsIgnoreCase(option.first, "format"); });
  return MakeLakeSource(paths, *format, others, access, context);
}

Result<TablePtr> OpenLakeSplit(const LakeVersion& version, TableSplit split,
                               const TaskContext& query) {
  ASSIGN_OR_RETURN(
      const SnapshotLoader load,
      LoaderOf(version.format, version.location, version.options, FileAccess(query.options()), {}));
  const Result<SnapshotPtr> snapshot = load(query);
  if (snapshot.ok() && (*snapshot)->version().identity == version.identity)
    return SplitOfSnapshot(*snapshot, split);
  const ErrorCode code = Diagnostic::From(snapshot.status()).code;
  if (!snapshot.ok() && code != ErrorCode::kFileNotFound && code != ErrorCode::kInvalidArgument)
    return snapshot.status();
  return Error(ErrorCode::kNotOnWorker, "a worker does not see the version of ",
               QuoteString(version.location), " that the query was planned for")
      .Hint("keep the table where every worker finds it under this path")
      .ToStatus();
}

}  // namespace bowstring
