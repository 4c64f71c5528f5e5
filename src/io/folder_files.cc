#include "io/folder_files.h"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "common/identifier.h"
#include "io/background_task.h"
#include "io/data_files.h"
#include "io/paths.h"
#include "io/staging.h"
#include "io/table_formats.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// `root` is the length of what the files' paths are relative to. They are cut from the whole path,
// as a key may have two slashes in a row.
Status AddFolderFiles(const std::string& folder, size_t root, const FileAccess& access,
                      std::vector<FolderFile>* files) {
  CheckCancelled();
  ASSIGN_OR_RETURN(std::vector<arrow::fs::FileInfo> children, access.List(folder));
  for (arrow::fs::FileInfo& child : children) {
    if (child.IsDirectory()) {
      RETURN_IF_ERROR(AddFolderFiles(child.path(), root, access, files));
      continue;
    }
    fs::path path = child.path().substr(root);
    if (child.type() == arrow::fs::FileType::Unknown) {
      ASSIGN_OR_RETURN(child, access.Info(child.path()));
    }
    files->push_back({std::move(path), std::move(child)});
  }
  return Status::OK();
}

// Without links, and without its last slash. In a URL, any slash before that one is part of the
// key.
Result<std::string> RealFolder(const std::string& folder, const FileAccess& access) {
  ASSIGN_OR_RETURN(const fs::path resolved, access.Resolve(folder));
  if (!IsUrl(folder)) return resolved.string();
  return folder.ends_with('/') ? folder.substr(0, folder.size() - 1) : std::string(folder);
}

}  // namespace

Result<std::vector<FolderFile>> ListFolderFiles(const std::string& folder,
                                                const FileAccess& access) {
  std::vector<FolderFile> files;
  RETURN_IF_ERROR(Writing(folder, [&] {
    ASSIGN_OR_RETURN(const std::string real, RealFolder(folder, access));
    ASSIGN_OR_RETURN(const arrow::fs::FileInfo info, access.Info(real));
    if (info.type() == arrow::fs::FileType::NotFound) return Status::OK();
    if (!info.IsDirectory()) return StatusFromErrno(ENOTDIR);
    ASSIGN_OR_RETURN(const FileAccess listed,
                     IsUrl(real) ? access.WithListing(real + "/", ListDepth::kAll) : access);
    return AddFolderFiles(real, real == "/" ? 1 : real.size() + 1, listed, &files);
  }));
  std::ranges::sort(files, {}, &FolderFile::path);
  return files;
}

Status CheckNotInLakeTable(const std::string& folder, const FileAccess& access) {
  return Writing(folder, [&] {
    ASSIGN_OR_RETURN(std::string at, RealFolder(folder, access));
    std::vector<std::string> above;
    for (; IsUrl(folder) ? IsUrl(at) : !at.empty(); at.resize(at.rfind('/'))) above.push_back(at);
    const auto check = [&](size_t i) {
      ASSIGN_OR_RETURN(const auto format, LookForTable(above[i], access));
      if (!format) return Status::OK();
      return Error(ErrorCode::kNotSupported, "COPY cannot write in ", QuoteString(above[i]),
                   ", which is ", Describe(*format))
          .Detail("the table keeps a list of its files, which COPY does not update")
          .Hint(format == TableFormat::kDelta ? "ATTACH the folder above it, and use INSERT" : "")
          .ToStatus();
    };
    if (IsUrl(folder)) return InBackground(above.size(), check);
    for (size_t i = 0; i < above.size(); ++i) RETURN_IF_ERROR(check(i));
    return Status::OK();
  });
}

Status ForeignFile(const std::string& folder, const fs::path& file, const std::string& why) {
  return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(folder), " has ",
               QuoteString(file.string()), ", which ", why)
      .Hint("move away what is to be kept, or write to another folder")
      .ToStatus();
}

bool IsOwnDataFile(const std::string& name) {
  static const RE2 numbered(R"(data_(\d{8}T\d+_[0-9a-f]{16}_)?\d{5,}\..*)");
  return RE2::FullMatch(name, numbered);
}

Status ReplaceCheck::Run(const Folder& folder, const fs::path& below) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, folder.Names());
  if (!names.empty()) RETURN_IF_ERROR(CheckMayHaveEntries());
  std::ranges::sort(names);
  for (const std::string& own : names) {
    ASSIGN_OR_RETURN(const struct stat status, folder.StatusOf(own));
    if (!S_ISDIR(status.st_mode)) {
      RETURN_IF_ERROR(CheckFile(below / own));
    } else if (own.find('=') != std::string::npos) {
      ASSIGN_OR_RETURN(const Folder partition, folder.Below(own));
      RETURN_IF_ERROR(Run(partition, below / own));
    } else {
      return ForeignFile(path_, below / own, "is no partition's data");
    }
  }
  return Status::OK();
}

Status ReplaceCheck::Run(const std::vector<FolderFile>& files) {
  const auto names_partition = [](const fs::path& folder) {
    return folder.native().find('=') != std::string::npos;
  };
  for (const FolderFile& file : files) {
    RETURN_IF_ERROR(CheckMayHaveEntries());
    if (!std::ranges::all_of(file.path.parent_path(), names_partition))
      return ForeignFile(path_, file.path, "is no partition's data");
    RETURN_IF_ERROR(CheckFile(file.path));
  }
  return Status::OK();
}

Status ReplaceCheck::CheckMayHaveEntries() const {
  if (overwrite_) return Status::OK();
  return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(path_), " is not empty")
      .Hint("set overwrite to replace it, or append or overwrite_partitions to add to it")
      .ToStatus();
}

// The data files of one table are of one format, and under the same keys.
Status ReplaceCheck::CheckFile(const fs::path& file) {
  const std::string name = file.filename();
  if (name == "_SUCCESS" || (name.starts_with('.') && name.ends_with(".crc"))) return Status::OK();
  const std::optional<FileFormat> format = DataFormatOfName(name);
  if (!format || name.starts_with('.') || name.starts_with('_') ||
      (!file.has_parent_path() && !IsOwnDataFile(name)))
    return ForeignFile(path_, file, "is no partition's data");
  std::string layout(FamilyName(*format));
  for (const fs::path& folder : file.parent_path())
    layout += "/" + folder.native().substr(0, folder.native().find('='));
  if (first_.empty()) std::tie(first_, layout_) = std::pair(file, layout);
  if (layout == layout_) return Status::OK();
  return ForeignFile(path_, file, "is not of one table with " + QuoteString(first_.string()));
}

}  // namespace bowstring
