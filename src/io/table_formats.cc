#include "io/table_formats.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <arrow/filesystem/filesystem.h>
#include <re2/re2.h>

#include "common/identifier.h"
#include "io/background_task.h"
#include "io/paths.h"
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

Status NotAFolderOfFiles(const std::string& folder, TableFormat format) {
  Error error(ErrorCode::kNotSupported, QuoteString(folder), " is ", Describe(format),
              ", which cannot be read as a folder of files");
  error.Detail("its files may hold rows that have been deleted or replaced");
  if (format == TableFormat::kHudi)
    return error.Hint("export the table to Parquet, or list the files that you want by name")
        .ToStatus();
  return error
      .Hint("read it with ", format == TableFormat::kDelta ? "read_delta(" : "read_iceberg(",
            QuoteString(folder), ")")
      .ToStatus();
}

// The three looks are requests, and so are made at once.
Result<std::optional<TableFormat>> TableFormatOfUrl(const std::string& folder,
                                                    const FileAccess& access) {
  if (IsHttpUrl(folder) || folder.find('*') != std::string::npos) return std::nullopt;
  // In the order of the formats.
  constexpr auto kMarks = std::to_array({kDeltaFolder, kIcebergFolder, kHudiFolder});
  std::array<bool, kMarks.size()> is_found{};
  RETURN_IF_ERROR(InBackground(kMarks.size(), [&](size_t i) {
    const std::string mark = JoinPath(folder, kMarks.at(i));
    const auto has_metadata = [](const auto& files) {
      return std::ranges::any_of(files, IsIcebergMetadata);
    };
    const Result<bool> found =
        static_cast<TableFormat>(i) == TableFormat::kIceberg
            ? access.List(mark).Map(has_metadata)
            : access.Info(mark + '/').Map([](const FileInfo& info) { return info.IsDirectory(); });
    is_found.at(i) = found.ValueOr(false);
    const bool is_denied = Diagnostic::From(found.status()).code == ErrorCode::kAccessDenied;
    return is_denied ? Status::OK() : found.status();
  }));
  const auto* found = std::ranges::find(is_found, true);
  if (found == is_found.end()) return std::nullopt;
  return std::optional(static_cast<TableFormat>(found - is_found.begin()));
}

}  // namespace

const char* Describe(TableFormat format) {
  constexpr auto kNames = std::to_array({"a Delta Lake table", "an Iceberg table", "a Hudi table"});
  return kNames.at(static_cast<size_t>(format));
}

Result<std::optional<TableFormat>> LookForTable(const std::string& folder,
                                                const FileAccess& access) {
  if (IsUrl(folder)) return TableFormatOfUrl(folder, access);
  const auto has = [&](const char* name) {
    return access.Info(JoinPath(folder, name)).ValueOr({}).IsDirectory();
  };
  if (has(kDeltaFolder)) return TableFormat::kDelta;
  if (has(kHudiFolder)) return TableFormat::kHudi;
  if (!has(kIcebergFolder)) return std::nullopt;
  const std::vector<FileInfo> files = access.List(JoinPath(folder, kIcebergFolder)).ValueOr({});
  if (std::ranges::any_of(files, IsIcebergMetadata)) return TableFormat::kIceberg;
  return std::nullopt;
}

std::optional<TableFormat> TableFormatOf(const std::string& folder, const FileAccess& access) {
  return LookForTable(folder, access).ValueOr(std::nullopt);
}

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
  if (IsUrl(folder.native())) return CheckUrl(folder);
  // A link may lead into the middle of a table.
  for (fs::path at = access_.Resolve(folder).ValueOr(folder); checked_.insert(at).second;
       at = at.parent_path()) {
    CheckCancelled();
    if (const auto format = TableFormatOf(at, access_)) return NotAFolderOfFiles(at, *format);
  }
  checked_.insert(folder);
  return Status::OK();
}

Status TableFormatCheck::CheckUrl(std::string folder) {
  std::vector<std::string> unknown;
  for (; IsUrl(folder) && checked_.insert(folder).second; folder.resize(folder.rfind('/')))
    unknown.push_back(folder);
  return InBackground(unknown.size(), [&](size_t i) {
    ASSIGN_OR_RETURN(const auto format, TableFormatOfUrl(unknown[i], access_));
    return format ? NotAFolderOfFiles(unknown[i], *format) : Status::OK();
  });
}

}  // namespace bowstring
