// Output is written under a hidden name beside its target, so that both are on one file system.
// Once it is complete and synced, one rename puts it in place. A folder that has files cannot be
// renamed over, so the two are exchanged in one call, and the old one is then removed. Readers see
// either the old output or the new, and a failure removes whatever was made.
#include "io/staged_output.h"

#include <algorithm>
#include <cstdio>
#include <random>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/data_files.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using enum Folder::IfMissing;

// A hidden name beside the target. Whatever has that name in the end is removed.
class StagingName {
 public:
  explicit StagingName(const Folder& folder)
      : folder_(folder),
        name_(fmt::format(".bowstring-{:08x}{:08x}.tmp", std::random_device()(),
                          std::random_device()())) {}
  StagingName(const StagingName&) = delete;
  StagingName& operator=(const StagingName&) = delete;
  ~StagingName() { folder_.Remove(name_); }

  const std::string& name() const { return name_; }

  Status RenameTo(const std::string& target) const { return folder_.Move(name_, folder_, target); }

  // False if the name is taken. Unlike an exclusive rename, this works on NFS too.
  Result<bool> LinkAs(const std::string& target) const {
    const int at = folder_.descriptor();
    if (linkat(at, name_.c_str(), at, target.c_str(), 0) == 0) return true;
    return errno == EEXIST ? Result<bool>(false) : StatusFromErrno();
  }

  Status ExchangeWith(const std::string& target) const {
    const int at = folder_.descriptor();
#ifdef __APPLE__
    const int outcome = renameatx_np(at, name_.c_str(), at, target.c_str(), RENAME_SWAP);
#else
    const int outcome = renameat2(at, name_.c_str(), at, target.c_str(), RENAME_EXCHANGE);
#endif
    return outcome == 0 ? Status::OK() : StatusFromErrno();
  }

 private:
  const Folder& folder_;
  std::string name_;
};

struct Target {
  Folder folder;
  std::string name;
  // Of what is there now, if anything is.
  std::optional<mode_t> mode;
};

// The stage is beside the target, so the target cannot be an allowed folder itself.
Result<fs::path> ResolveTarget(const std::string& path, const FileAccess& access) {
  ASSIGN_OR_RETURN(fs::path real, access.Resolve(path));
  if (!real.has_filename()) return StatusFromErrno(EISDIR);
  if (access.is_confined() && !access.Resolve(real.parent_path()).ok()) return access.Denied(path);
  return real;
}

Result<Target> FindTarget(const std::string& path, const FileAccess& access,
                          Folder::IfMissing if_missing) {
  ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
  ASSIGN_OR_RETURN(Folder folder, Folder::Open(real.parent_path(), if_missing));
  const Result<struct stat> old = folder.StatusOf(real.filename());
  if (ErrnoFromStatus(old.status()) != ENOENT) RETURN_IF_ERROR(old);
  return Target{std::move(folder), real.filename(),
                old.ok() ? std::optional(old->st_mode) : std::nullopt};
}

Result<Target> FindFileToReplace(const std::string& path, const FileAccess& access) {
  if (path.ends_with('/')) return StatusFromErrno(EISDIR);
  ASSIGN_OR_RETURN(Target target, FindTarget(path, access, kFail));
  if (!target.mode) return target;
  if (S_ISDIR(*target.mode)) return StatusFromErrno(EISDIR);
  if (!S_ISREG(*target.mode) && access.is_confined()) return access.Denied(path);
  if (faccessat(target.folder.descriptor(), target.name.c_str(), W_OK, 0) != 0)
    return StatusFromErrno();
  return target;
}

Status KeepPermissions(const Target& target, const FileDescriptor& staged) {
  const bool is_done = !target.mode || fchmod(staged.fd(), *target.mode & ~S_IFMT) == 0;
  return is_done ? Status::OK() : StatusFromErrno();
}

Status Fill(FileDescriptor opened, bool syncs, const FillFile& fill) {
  if (opened.closed()) return StatusFromErrno();
  ASSIGN_OR_RETURN(const auto file, arrow::io::FileOutputStream::Open(opened.fd()));
  const int descriptor = opened.Detach();
  RETURN_IF_ERROR(fill(file.get()));
  if (syncs && fsync(descriptor) != 0) return StatusFromErrno();
  return file->Close();
}

// Failures of the query have their codes already, and pass through.
Status Writing(const std::string& path, const std::function<Status()>& write) {
  Status status = Guarded(write);
  const int number = ErrnoFromStatus(status);
  if (number == 0) return status;
  return Error(ErrorCode::kIoError, "cannot write ", QuoteString(path))
      .Detail(std::strerror(number))
      .ToStatus();
}

// Such as data_00007.parquet.
bool IsNumberedData(const std::string& name) {
  static const RE2 numbered(R"(data_\d{5,}\..*)");
  return RE2::FullMatch(name, numbered);
}

// Whether a folder holds one table and nothing else, so that replacing it removes only that.
class ReplaceCheck {
 public:
  // `path` is what the user calls the folder.
  ReplaceCheck(const std::string& path, bool overwrite) : path_(path), overwrite_(overwrite) {}

  // `below` leads from that folder to this one.
  Status Run(const Folder& folder, const fs::path& below = {}) {
    ASSIGN_OR_RETURN(std::vector<std::string> names, folder.Names());
    if (!overwrite_ && !names.empty()) {
      return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(path_), " is not empty")
          .Hint("set overwrite to replace it")
          .ToStatus();
    }
    std::ranges::sort(names);
    for (const std::string& own : names) {
      ASSIGN_OR_RETURN(const struct stat status, folder.StatusOf(own));
      if (!S_ISDIR(status.st_mode)) {
        RETURN_IF_ERROR(CheckFile(below / own));
      } else if (own.find('=') != std::string::npos) {
        ASSIGN_OR_RETURN(const Folder partition, folder.Below(own));
        RETURN_IF_ERROR(Run(partition, below / own));
      } else {
        return Foreign(below / own, "is no partition's data");
      }
    }
    return Status::OK();
  }

 private:
  // The data files of one table are of one format, and under the same keys.
  Status CheckFile(const fs::path& file) {
    const std::string name = file.filename();
    if (name == "_SUCCESS" || (name.starts_with('.') && name.ends_with(".crc")))
      return Status::OK();
    const std::optional<FileFormat> format = DataFormatOfName(name);
    if (!format || name.starts_with('.') || name.starts_with('_') ||
        (!file.has_parent_path() && !IsNumberedData(name)))
      return Foreign(file, "is no partition's data");
    std::string layout(FamilyName(*format));
    for (const fs::path& folder : file.parent_path())
      layout += "/" + folder.native().substr(0, folder.native().find('='));
    if (first_.empty()) std::tie(first_, layout_) = std::pair(file, layout);
    if (layout == layout_) return Status::OK();
    return Foreign(file, "is not of one table with " + QuoteString(first_.string()));
  }

  Status Foreign(const fs::path& file, const std::string& why) const {
    return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(path_), " has ",
                 QuoteString(file.string()), ", which ", why)
        .Hint("move away what is to be kept, or write to another folder")
        .ToStatus();
  }

  const std::string& path_;
  bool overwrite_;
  fs::path first_;
  std::string layout_;
};

Status CheckReplaceable(const std::string& path, const Target& target, bool overwrite) {
  if (!target.mode) return Status::OK();
  ASSIGN_OR_RETURN(const Folder old, target.folder.Below(target.name));
  return ReplaceCheck(path, overwrite).Run(old);
}

// The folders on the way to a target that do not exist yet. Those that are empty in the end, as
// they are after a failure, are removed again.
class NewFolders {
 public:
  explicit NewFolders(const fs::path& parent) {
    fs::path at = parent;
    Result<Folder> found = Folder::Open(at);
    for (; ErrnoFromStatus(found.status()) == ENOENT; found = Folder::Open(at)) {
      at = at.parent_path();
    }
    if (!found.ok()) return;
    existing_.emplace(found.MoveValueUnsafe());
    for (fs::path made = parent; made != at; made = made.parent_path())
      innermost_first_.push_back(made.lexically_relative(at));
  }
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    if (!existing_) return;
    for (const fs::path& made : innermost_first_) {
      const auto parent = Guarded([&] { return existing_->Below(made.parent_path()); });
      if (parent.ok()) unlinkat(parent->descriptor(), std::prev(made.end())->c_str(), AT_REMOVEDIR);
    }
  }

 private:
  std::optional<Folder> existing_;
  std::vector<fs::path> innermost_first_;
};

Status WriteDirectly(const std::string& path, const FillFile& fill) {
  if (path != "/dev/stdout")
    return Fill(FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), false, fill);
  // Opening it anew would lose the position in a file that the shell redirected it to.
  if (isatty(STDOUT_FILENO) == 0) return Fill(FileDescriptor(dup(STDOUT_FILENO)), false, fill);
  return Error(ErrorCode::kInvalidArgument, "a file's bytes are not written to a terminal")
      .Hint("redirect the output, or run the query without COPY")
      .ToStatus();
}

Status SyncNames(const Folder& folder) {
  ASSIGN_OR_RETURN(const FileDescriptor opened, folder.OpenFile(".", O_RDONLY));
  return fsync(opened.fd()) == 0 ? Status::OK() : StatusFromErrno();
}

// A new folder is lost in a power cut, with its files, unless the one above it is synced.
Result<Folder> MakeLastingFolder(const fs::path& path) {
  Result<Folder> found = Folder::Open(path);
  if (ErrnoFromStatus(found.status()) != ENOENT) return found;
  ASSIGN_OR_RETURN(const Folder parent, MakeLastingFolder(path.parent_path()));
  ASSIGN_OR_RETURN(Folder made, parent.Below(path.filename(), kMake));
  RETURN_IF_ERROR(SyncNames(parent));
  return made;
}

// `flags` are those of unlinkat(2).
Status Unlink(const fs::path& path, const FileAccess& access, int flags) {
  ASSIGN_OR_RETURN(const fs::path real, access.Resolve(path.parent_path()));
  ASSIGN_OR_RETURN(const Folder parent, Folder::Open(real));
  const int outcome = unlinkat(parent.descriptor(), path.filename().c_str(), flags);
  return outcome == 0 ? Status::OK() : StatusFromErrno();
}

constexpr int kNewFile = O_WRONLY | O_CREAT | O_EXCL;

}  // namespace

Status WriteNewFile(const Folder& folder, const std::string& name, const FillFile& fill) {
  ASSIGN_OR_RETURN(FileDescriptor file, folder.OpenFile(name, kNewFile));
  return Fill(std::move(file), true, fill);
}

Result<bool> CreateFile(const std::string& path, const FileAccess& access, const FillFile& fill) {
  bool is_made = false;
  RETURN_IF_ERROR(Writing(path, [&] {
    ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
    ASSIGN_OR_RETURN(const Folder folder, MakeLastingFolder(real.parent_path()));
    const StagingName stage(folder);
    RETURN_IF_ERROR(WriteNewFile(folder, stage.name(), fill));
    ASSIGN_OR_RETURN(is_made, stage.LinkAs(real.filename()));
    return is_made ? SyncNames(folder) : Status::OK();
  }));
  return is_made;
}

Status RemoveFile(const std::string& path, const FileAccess& access) {
  return Writing(path, [&] {
    const Status status = Unlink(path, access, 0);
    return ErrnoFromStatus(status) == ENOENT ? Status::OK() : status;
  });
}

void RemoveEmptyFolder(const std::string& path, const FileAccess& access) {
  std::ignore = Unlink(path, access, AT_REMOVEDIR);
}

bool IsWrittenDirectly(const std::string& path, const FileAccess& access) {
  std::error_code ignored;
  return !access.is_confined() &&
         (path == "/dev/stdout" || fs::is_other(AbsolutePath(path).ValueOr(""), ignored));
}

Status CheckWriteAllowed(const std::string& path, const FileAccess& access) {
  if (!access.is_confined()) return Status::OK();
  return Writing(path, [&] { return ResolveTarget(path, access).status(); });
}

Status ReplaceFile(const std::string& path, const FileAccess& access, const FillFile& fill) {
  return Writing(path, [&] {
    if (IsWrittenDirectly(path, access)) {
      ASSIGN_OR_RETURN(const std::string absolute, AbsolutePath(path));
      return WriteDirectly(absolute, fill);
    }
    ASSIGN_OR_RETURN(const Target target, FindFileToReplace(path, access));
    const StagingName stage(target.folder);
    ASSIGN_OR_RETURN(FileDescriptor file, target.folder.OpenFile(stage.name(), kNewFile));
    RETURN_IF_ERROR(KeepPermissions(target, file));
    RETURN_IF_ERROR(Fill(std::move(file), true, fill));
    return stage.RenameTo(target.name);
  });
}

Status ReplaceFileFrom(const std::string& path, const FileAccess& access,
                       const std::function<Result<fs::path>(const Folder&)>& make) {
  return Writing(path, [&] {
    ASSIGN_OR_RETURN(const Target target, FindFileToReplace(path, access));
    const StagingName stage(target.folder);
    ASSIGN_OR_RETURN(const Folder staged, target.folder.Below(stage.name(), kMake));
    ASSIGN_OR_RETURN(const fs::path made, make(staged));
    ASSIGN_OR_RETURN(const Folder home, Folder::Open(made.parent_path()));
    ASSIGN_OR_RETURN(const FileDescriptor file, home.OpenFile(made.filename(), O_RDONLY));
    RETURN_IF_ERROR(KeepPermissions(target, file));
    return home.Move(made.filename(), target.folder, target.name);
  });
}

Status ReplaceFolder(const std::string& path, const FileAccess& access, bool overwrite,
                     const FillFolder& fill) {
  return Writing(path, [&] {
    ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
    const NewFolders parents(real.parent_path());
    ASSIGN_OR_RETURN(const Target target, FindTarget(path, access, kMake));
    RETURN_IF_ERROR(CheckReplaceable(path, target, overwrite));
    const StagingName stage(target.folder);
    ASSIGN_OR_RETURN(const Folder staged, target.folder.Below(stage.name(), kMake));
    ASSIGN_OR_RETURN(const FileDescriptor opened, staged.OpenFile(".", O_RDONLY));
    RETURN_IF_ERROR(KeepPermissions(target, opened));
    RETURN_IF_ERROR(fill(staged));
    // A file may have been put there meanwhile.
    RETURN_IF_ERROR(CheckReplaceable(path, target, overwrite));
    return target.mode && overwrite ? stage.ExchangeWith(target.name) : stage.RenameTo(target.name);
  });
}

}  // namespace bowstring
