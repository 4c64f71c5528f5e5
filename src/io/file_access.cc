#include "io/file_access.h"

#include <algorithm>
#include <deque>

#include <arrow/filesystem/localfs.h>
#include <fcntl.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/local_file.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "io/remote/url.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using arrow::fs::FileInfo;
using arrow::fs::FileType;

arrow::fs::FileSystem& FileSystem() {
  static const auto local = std::make_shared<arrow::fs::LocalFileSystem>();
  return *local;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

Result<FileInfo> InfoOf(const std::string& path, const Result<struct stat>& status) {
  const int number = ErrnoFromStatus(status.status());
  if (number == ENOENT || number == ENOTDIR) return FileInfo(path, FileType::NotFound);
  RETURN_IF_ERROR(status);
  if (S_ISDIR(status->st_mode)) return FileInfo(path, FileType::Directory);
  FileInfo info(path, S_ISREG(status->st_mode) ? FileType::File : FileType::Unknown);
  info.set_size(status->st_size);
  info.set_mtime(arrow::fs::TimePoint(ModifiedAt(*status)));
  return info;
}

}  // namespace

Result<std::string> AbsolutePath(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos)
    return Error(ErrorCode::kInvalidArgument, "a path is empty or holds a NUL").ToStatus();
  if (IsUrl(path)) return StorageOf(path).Map([&](Storage) { return path; });
  const char* home = std::getenv("HOME");
  std::error_code failure;
  const fs::path absolute = fs::absolute(
      path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path, failure);
  if (!failure) return absolute.string();
  return Error(ErrorCode::kIoError, "cannot find the working directory")
      .Detail(failure.message())
      .ToStatus();
}

FileAccess::FileAccess(const SessionOptions& options)
    : options_(std::make_shared<const SessionOptions>(options)) {
  const std::vector<std::string>& folders = options.allowed_directories;
  if (options.file_access && folders.empty()) return;
  Bounds bounds;
  if (std::error_code ignored; options.file_access) {
    for (const std::string& folder : folders) {
      if (IsUrl(folder)) bounds.allowed_urls.push_back(folder);
      if (!IsUrl(folder)) bounds.allowed.emplace_back(folder);
    }
    bounds.working_folder = fs::current_path(ignored);
  }
  bounds_ = std::make_shared<const Bounds>(std::move(bounds));
}

Result<std::vector<std::string>> FileAccess::PinFolders(
    const std::vector<std::string>& folders) const {
  std::vector<std::string> pinned;
  const auto add = [&](const std::string& path) {
    if (std::ranges::count(pinned, path) == 0) pinned.push_back(path);
  };
  for (const std::string& folder : folders) {
    ASSIGN_OR_RETURN(const fs::path real, Resolve(folder));
    if (IsUrl(folder)) {
      add(real);
      continue;
    }
    ASSIGN_OR_RETURN(const std::string absolute, AbsolutePath(folder));
    fs::path given = fs::path(absolute).lexically_normal();
    if (!given.has_filename()) given = given.parent_path();
    // After a link, `..` is not the folder that it seems to be.
    if (Allows(given) && Resolve(given).ValueOr("") == real) add(given);
    add(real);
  }
  return pinned;
}

bool FileAccess::Allows(const fs::path& real) const {
  return !is_confined() || std::ranges::any_of(bounds_->allowed, std::bind_front(IsWithin, real));
}

bool FileAccess::MayPassThrough(const fs::path& path) const {
  const auto is_below = [&](const fs::path& end) { return IsWithin(end, path); };
  return Allows(path) || std::ranges::any_of(bounds_->allowed, is_below) ||
         is_below(bounds_->working_folder);
}

Status FileAccess::Denied(const std::string& path) const {
  std::vector<std::string> allowed = bounds_->allowed_urls;
  Extend(&allowed, bounds_->allowed);
  return Error(ErrorCode::kAccessDenied, "access to ", QuoteString(path), " is not allowed")
      .Detail(allowed.empty() ? "file_access is off"
                              : "files are confined to " + JoinTexts(Map(allowed, QuoteString)))
      .ToStatus();
}

Result<fs::path> FileAccess::Follow(const std::string& path) const {
  constexpr int kMostLinks = 40;
  if (is_confined() && bounds_->allowed.empty()) return Denied(path);
  ASSIGN_OR_RETURN(const fs::path absolute, AbsolutePath(path));
  if (absolute.native().size() >= PATH_MAX) return StatusFromErrno(ENAMETOOLONG);
  std::deque<fs::path> left(absolute.begin(), absolute.end());
  fs::path at = "/";
  for (int links = 0; !left.empty();) {
    const fs::path name = std::move(left.front());
    left.pop_front();
    if (name.empty() || name == ".") continue;
    if (name == ".." || name == "/") {
      at = name == "/" ? name : at.parent_path();
      continue;
    }
    const fs::path next = at / name;
    if (!MayPassThrough(next)) return Denied(path);
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(next, is_no_link);
    if (is_no_link) {
      at = next;
    } else if (++links > kMostLinks) {
      return StatusFromErrno(ELOOP);
    } else if (Allows(at)) {
      left.insert(left.begin(), target.begin(), target.end());
    } else {
      // The host named a folder through this link, so it may lead through others.
      std::error_code is_broken;
      at = fs::canonical(next, is_broken);
      if (is_broken || !MayPassThrough(at)) return Denied(path);
    }
  }
  return at;
}

Result<fs::path> FileAccess::Resolve(const std::string& path) const {
  if (IsUrl(path)) return ResolveUrl(path).As<fs::path>();
  ASSIGN_OR_RETURN(fs::path real, Follow(path));
  if (!Allows(real)) return Denied(path);
  return real;
}

Result<FileInfo> FileAccess::Info(const std::string& path) const {
  if (IsUrl(path)) return InfoOfUrl(path);
  if (!is_confined()) return FileSystem().GetFileInfo(path);
  const Result<fs::path> real = Follow(path);
  if (ErrnoFromStatus(real.status()) == ELOOP) return FileInfo(path, FileType::NotFound);
  RETURN_IF_ERROR(real);
  if (!Allows(*real) || *real == "/") return FileInfo(path, FileType::Directory);
  return InfoOf(path, Folder::Open(real->parent_path()).Map([&](const Folder& parent) {
    return parent.StatusOf(real->filename());
  }));
}

Result<std::vector<FileInfo>> FileAccess::List(const std::string& folder) const {
  if (IsUrl(folder)) return ListUrl(folder);
  const auto open = [](const fs::path& real) { return Folder::Open(real); };
  ASSIGN_OR_RETURN(const Folder opened,
                   is_confined() ? Resolve(folder).Map(open) : Folder::OpenThroughLinks(folder));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, opened.Names());
  return TryMap(names, [&](const std::string& name) {
    return InfoOf(fs::path(folder) / name, opened.StatusOf(name));
  });
}

Result<FileDescriptor> FileAccess::OpenDescriptor(const std::string& path) const {
  // A pipe that has taken the file's place would wait for a writer.
  constexpr int kFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
  if (!is_confined()) {
    FileDescriptor file(open(path.c_str(), kFlags));
    if (file.closed()) return StatusFromErrno();
    return file;
  }
  ASSIGN_OR_RETURN(const fs::path real, Resolve(path));
  ASSIGN_OR_RETURN(const Folder parent, Folder::Open(real.parent_path()));
  return parent.OpenFile(real.filename(), kFlags);
}

Result<RangeFilePtr> FileAccess::Open(const std::string& path, const std::string& name) const {
  if (IsUrl(path)) {
    ASSIGN_OR_RETURN(const ObjectStorePtr store, StoreOf(path));
    return store->Open({FileInfo(path, FileType::File)});
  }
  ASSIGN_OR_RETURN(FileDescriptor file, OpenDescriptor(path));
  struct stat status{};
  if (fstat(file.fd(), &status) != 0) return StatusFromErrno();
  // It was a regular file when it was listed.
  if (!S_ISREG(status.st_mode)) return is_confined() ? Denied(path) : FileChanged(name);
  return OpenLocalFile(std::move(file), name);
}

}  // namespace bowstring
