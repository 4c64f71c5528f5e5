#include "lake/iceberg/file_locator.h"

#include <array>

#include "common/identifier.h"
#include "io/paths.h"
#include "io/remote/url.h"

namespace bowstring::iceberg {
namespace {

std::string WithoutEndingSlashes(std::string folder) {
  while (folder.ends_with('/') || folder.ends_with("/.")) folder.pop_back();
  return folder;
}

}  // namespace

std::string WithUsualScheme(std::string_view path) {
  constexpr auto kSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"file://localhost/", "/"},
      {"file://", ""},
      {"file:", ""},
      {"s3a://", "s3://"},
      {"s3n://", "s3://"},
      {"gcs://", "gs://"},
  });
  for (const auto& [spelling, usual] : kSpellings) {
    if (path.starts_with(spelling)) return Concat(usual, path.substr(spelling.size()));
  }
  return std::string(path);
}

FileLocator::FileLocator(const TableMetadata& table)
    : metadata_path_(table.path),
      recorded_root_(WithoutEndingSlashes(WithUsualScheme(table.location)) + "/") {
  const bool is_kept_apart =
      table.metadata_folder &&
      WithoutEndingSlashes(WithUsualScheme(*table.metadata_folder)) != recorded_root_ + "metadata";
  const std::string folder = WithoutEndingSlashes(FolderOfPath(WithoutQuery(table.path)));
  if (!is_kept_apart && BaseName(folder) == "metadata") root_ = FolderOfPath(folder);
}

Result<std::string> FileLocator::Locate(std::string_view recorded) const {
  std::string path = WithUsualScheme(recorded);
  const auto refuse = [&](const char* why) {
    return Error(ErrorCode::kInvalidFile, QuoteString(metadata_path_), " leads to the file ",
                 QuoteString(path))
        .Detail(why)
        .ToStatus();
  };
  if (path.find('\0') != std::string::npos) return refuse("its path holds a NUL");
  if (root_ && path.starts_with(recorded_root_) &&
      path.find("/../", recorded_root_.size() - 1) == std::string::npos) {
    const std::string rest = path.substr(recorded_root_.size());
    return JoinPath(*root_, IsHttpUrl(*root_) ? PercentEncoded(rest, "/=") : rest);
  }
  if (IsUrl(path)) return path;
  if (IsUrl(metadata_path_)) return refuse("a remote table cannot have local files");
  if (!path.starts_with('/')) return refuse("its path is relative, and not within the table");
  return path;
}

}  // namespace bowstring::iceberg
