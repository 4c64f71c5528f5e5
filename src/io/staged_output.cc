// Output is written under a hidden name beside its target, so that both are on one file system.
// Once it is complete and synced, one rename puts it in place. Readers see either the old output or
// the new, and a failure removes whatever was made.
#include "io/staged_output.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/paths.h"
#include "io/staging.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using enum Folder::IfMissing;

Result<WriteTarget> FindFileToReplace(const std::string& path, const FileAccess& access) {
  if (path.ends_with('/')) return StatusFromErrno(EISDIR);
  ASSIGN_OR_RETURN(WriteTarget target, FindTarget(path, access, kFail));
  if (!target.mode) return target;
  if (S_ISDIR(*target.mode)) return StatusFromErrno(EISDIR);
  if (!S_ISREG(*target.mode) && access.is_confined()) return access.Denied(path);
  if (faccessat(target.folder.descriptor(), target.name.c_str(), W_OK, 0) != 0)
    return StatusFromErrno();
  return target;
}

Status Fill(FileDescriptor opened, bool syncs, const FillFile& fill) {
  if (opened.closed()) return StatusFromErrno();
  ASSIGN_OR_RETURN(const auto file, arrow::io::FileOutputStream::Open(opened.fd()));
  const int descriptor = opened.Detach();
  RETURN_IF_ERROR(fill(file.get()));
  if (syncs && fsync(descriptor) != 0) return StatusFromErrno();
  return file->Close();
}

Status WriteDirectly(const std::string& path, const FillFile& fill) {
  if (path != "/dev/stdout")
    return Fill(FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), false, fill);
  // Opening it anew would lose the position in a file that the shell redirected it to.
  if (isatty(STDOUT_FILENO) == 0) return Fill(FileDescriptor(dup(STDOUT_FILENO)), false, fill);
  return Error(ErrorCode::kInvalidArgument, "a file's bytes are not written to a terminal")
      .Hint("redirect the output, or run the query without COPY")
      .ToStatus();
}

// `flags` are those of unlinkat(2).
Status Unlink(const fs::path& path, const FileAccess& access, int flags) {
  ASSIGN_OR_RETURN(const fs::path real, access.Resolve(path.parent_path()));
  ASSIGN_OR_RETURN(const Folder parent, Folder::Open(real));
  const int outcome = unlinkat(parent.descriptor(), path.filename().c_str(), flags);
  return outcome == 0 ? Status::OK() : StatusFromErrno();
}

constexpr int kNewFile = O_WRONLY | O_CREAT | O_EXCL;

Result<bool> WriteObject(const std::string& url, const FileAccess& access, IfTaken if_taken,
                         const FillFile& fill) {
  bool is_made = false;
  RETURN_IF_ERROR(Writing(url, [&] {
    RETURN_IF_ERROR(CheckWriteAllowed(url, access));
    if (url.ends_with('/')) return StatusFromErrno(EISDIR);
    ASSIGN_OR_RETURN(const ObjectStorePtr store, access.StoreOf(url));
    return store->Write(url, if_taken, fill).Value(&is_made);
  }));
  return is_made;
}

}  // namespace

Status WriteNewFile(const Folder& folder, const std::string& name, const FillFile& fill) {
  ASSIGN_OR_RETURN(FileDescriptor file, folder.OpenFile(name, kNewFile));
  return Fill(std::move(file), true, fill);
}

Result<bool> CreateFile(const std::string& path, const FileAccess& access, const FillFile& fill) {
  if (IsUrl(path)) return WriteObject(path, access, IfTaken::kKeep, fill);
  bool is_made = false;
  bool has_begun = false;
  const auto create = [&] {
    ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
    ASSIGN_OR_RETURN(const Folder folder, MakeLastingFolder(real.parent_path()));
    const StagingName stage(folder);
    RETURN_IF_ERROR(WriteNewFile(folder, stage.name(), [&](arrow::io::OutputStream* out) {
      has_begun = true;
      return fill(out);
    }));
    ASSIGN_OR_RETURN(is_made, stage.LinkAs(real.filename()));
    return is_made ? SyncNames(folder) : Status::OK();
  };
  RETURN_IF_ERROR(Writing(path, [&] {
    // Another process may remove the folder for as long as it is empty.
    for (int tries_left = 100;; --tries_left) {
      Status status = create();
      if (has_begun || tries_left == 0 || ErrnoFromStatus(status) != ENOENT) return status;
    }
  }));
  return is_made;
}

Status CreateUniqueFile(const std::string& path, const FileAccess& access, const FillFile& fill) {
  if (IsUrl(path)) return WriteObject(path, access, IfTaken::kReplace, fill).status();
  ASSIGN_OR_RETURN(const bool is_made, CreateFile(path, access, fill));
  return is_made ? Status::OK() : Writing(path, [] { return StatusFromErrno(EEXIST); });
}

Status RemoveFile(const std::string& path, const FileAccess& access) {
  return Writing(path, [&] {
    if (IsUrl(path)) {
      ASSIGN_OR_RETURN(const ObjectStorePtr store, access.StoreOf(path));
      return store->Remove(path);
    }
    const Status status = Unlink(path, access, 0);
    return ErrnoFromStatus(status) == ENOENT ? Status::OK() : status;
  });
}

void RemoveEmptyFolder(const std::string& path, const FileAccess& access) {
  if (!IsUrl(path)) std::ignore = Unlink(path, access, AT_REMOVEDIR);
}

bool IsWrittenDirectly(const std::string& path, const FileAccess& access) {
  std::error_code ignored;
  return !access.is_confined() && !IsUrl(path) &&
         (path == "/dev/stdout" || fs::is_other(AbsolutePath(path).ValueOr(""), ignored));
}

Status CheckWriteAllowed(const std::string& path, const FileAccess& access) {
  if (IsUrl(path)) {
    RETURN_IF_ERROR(access.Resolve(path));
    if (!IsHttpUrl(path)) return Status::OK();
    return Error(ErrorCode::kNotSupported, "cannot write ", QuoteString(path))
        .Detail("HTTP serves only to read single files")
        .ToStatus();
  }
  if (!access.is_confined()) return Status::OK();
  return Writing(path, [&] { return ResolveTarget(path, access).status(); });
}

Status ReplaceFile(const std::string& path, const FileAccess& access, const FillFile& fill) {
  if (IsUrl(path)) return WriteObject(path, access, IfTaken::kReplace, fill).status();
  return Writing(path, [&] {
    if (IsWrittenDirectly(path, access)) {
      ASSIGN_OR_RETURN(const std::string absolute, AbsolutePath(path));
      return WriteDirectly(absolute, fill);
    }
    ASSIGN_OR_RETURN(const WriteTarget target, FindFileToReplace(path, access));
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
    ASSIGN_OR_RETURN(const WriteTarget target, FindFileToReplace(path, access));
    const StagingName stage(target.folder);
    ASSIGN_OR_RETURN(const Folder staged, target.folder.Below(stage.name(), kMake));
    ASSIGN_OR_RETURN(const fs::path made, make(staged));
    ASSIGN_OR_RETURN(const Folder home, Folder::Open(made.parent_path()));
    ASSIGN_OR_RETURN(const FileDescriptor file, home.OpenFile(made.filename(), O_RDONLY));
    RETURN_IF_ERROR(KeepPermissions(target, file));
    return home.Move(made.filename(), target.folder, target.name);
  });
}

}  // namespace bowstring
