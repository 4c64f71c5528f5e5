#include "io/table_formats.h"

#include <algorithm>
#include <string_view>

#include <arrow/filesystem/filesystem.h>
#include <re2/re2.h>

#include "common/identifier.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using arrow::fs::FileInfo;

constexpr const char* kDeltaFolder = "_delta_log";
constexpr const char* kHudiFolder = ".hoodie";
constexpr const char* kIcebergFolder = "metadata";

// Such as v3.metadata.json, or 00003-<uuid>.metadata.json.
bool IsIcebergMetadata(const FileInfo& file) {
  static const RE2 name(R"(v?\d.*\.metadata\.json(\.gz)?|version-hint\.text)");
  return RE2::FullMatch(file.base_name(), name);
}

// Empty for an ordinary folder. What we may not look at counts as absent.
std::string_view TableFormatOf(const fs::path& folder, const FileAccess& access) {
  const auto has = [&](const char* name) {
    return access.Info(folder / name).ValueOr({}).IsDirectory();
  };
  if (has(kDeltaFolder)) return "a Delta Lake";
  if (has(kHudiFolder)) return "a Hudi";
  if (!has(kIcebergFolder)) return {};
  const std::vector<FileInfo> files = access.List(folder / kIcebergFolder).ValueOr({});
  return std::ranges::any_of(files, IsIcebergMetadata) ? "an Iceberg" : "";
}

}  // namespace

void TableFormatCheck::NoteListing(const std::string& folder,
                                   const std::vector<FileInfo>& children) {
  bool is_marked = false;
  for (const FileInfo& child : children) {
    const std::string name = child.base_name();
    is_marked |= name == kDeltaFolder || name == kHudiFolder || name == kIcebergFolder;
    if (child.IsDirectory()) subfolders_.insert(child.path());
  }
  if (!is_marked) unmarked_.insert(folder);
}

Status TableFormatCheck::Check(fs::path folder) {
  while (unmarked_.contains(folder) && subfolders_.contains(folder)) folder = folder.parent_path();
  if (checked_.contains(folder)) return Status::OK();
  // A link may lead into the middle of a table.
  for (fs::path at = access_.Resolve(folder).ValueOr(folder); checked_.insert(at).second;
       at = at.parent_path()) {
    CheckCancelled();
    const std::string_view format = TableFormatOf(at, access_);
    if (format.empty()) continue;
    return Error(ErrorCode::kNotSupported, QuoteString(at.string()), " is ", format,
                 " table, which cannot be read as a folder of files")
        .Detail("its files may hold rows that have been deleted or replaced")
        .Hint("export the table to Parquet, or list the files that you want by name")
        .ToStatus();
  }
  checked_.insert(folder);
  return Status::OK();
}

}  // namespace bowstring
