#include "io/staging.h"

#include <cstdio>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/paths.h"

namespace bowstring {

namespace fs = std::filesystem;

std::string RandomTag() {
  return fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
}

std::string NewStagingName() { return ".bowstring-" + RandomTag() + ".tmp"; }

StagingName::StagingName(const Folder& folder) : folder_(folder), name_(NewStagingName()) {}

Result<bool> StagingName::LinkAs(const std::string& target) const {
  const int at = folder_.descriptor();
  if (linkat(at, name_.c_str(), at, target.c_str(), 0) == 0) return true;
  return errno == EEXIST ? Result<bool>(false) : StatusFromErrno();
}

Status StagingName::ExchangeWith(const std::string& target) const {
  const int at = folder_.descriptor();
#ifdef __APPLE__
  const int outcome = renameatx_np(at, name_.c_str(), at, target.c_str(), RENAME_SWAP);
#else
  const int outcome = renameat2(at, name_.c_str(), at, target.c_str(), RENAME_EXCHANGE);
#endif
  return outcome == 0 ? Status::OK() : StatusFromErrno();
}

NewFolders::NewFolders(const fs::path& innermost) {
  fs::path at = innermost;
  Result<Folder> found = Folder::Open(at);
  for (; ErrnoFromStatus(found.status()) == ENOENT; found = Folder::Open(at)) at = at.parent_path();
  if (!found.ok()) return;
  existing_.emplace(found.MoveValueUnsafe());
  for (fs::path made = innermost; made != at; made = made.parent_path())
    innermost_first_.push_back(made.lexically_relative(at));
}

NewFolders::~NewFolders() {
  if (!existing_) return;
  for (const fs::path& made : innermost_first_) {
    const auto parent = Guarded([&] { return existing_->Below(made.parent_path()); });
    if (parent.ok()) unlinkat(parent->descriptor(), std::prev(made.end())->c_str(), AT_REMOVEDIR);
  }
}

Result<fs::path> ResolveTarget(const std::string& path, const FileAccess& access) {
  ASSIGN_OR_RETURN(fs::path real, access.Resolve(path));
  if (IsUrl(path))
    return Error(ErrorCode::kNotSupported, "this write needs a local path, and not ",
                 QuoteString(path))
        .ToStatus();
  if (!real.has_filename()) return StatusFromErrno(EISDIR);
  if (access.is_confined() && !access.Resolve(real.parent_path()).ok()) return access.Denied(path);
  return real;
}

Result<WriteTarget> FindTarget(const std::string& path, const FileAccess& access,
                               Folder::IfMissing if_missing) {
  ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
  ASSIGN_OR_RETURN(Folder folder, Folder::Open(real.parent_path(), if_missing));
  const Result<struct stat> old = folder.StatusOf(real.filename());
  if (ErrnoFromStatus(old.status()) != ENOENT) RETURN_IF_ERROR(old);
  return WriteTarget{std::move(folder), real.filename(),
                     old.ok() ? std::optional(old->st_mode) : std::nullopt};
}

Status KeepPermissions(const WriteTarget& target, const FileDescriptor& staged) {
  const bool is_done = !target.mode || fchmod(staged.fd(), *target.mode & ~S_IFMT) == 0;
  return is_done ? Status::OK() : StatusFromErrno();
}

Status SyncNames(const Folder& folder) {
  ASSIGN_OR_RETURN(const FileDescriptor opened, folder.OpenFile(".", O_RDONLY));
  return fsync(opened.fd()) == 0 ? Status::OK() : StatusFromErrno();
}

Result<Folder> MakeLastingFolder(const fs::path& path) {
  Result<Folder> found = Folder::Open(path);
  if (ErrnoFromStatus(found.status()) != ENOENT) return found;
  ASSIGN_OR_RETURN(const Folder parent, MakeLastingFolder(path.parent_path()));
  ASSIGN_OR_RETURN(Folder made, parent.Below(path.filename(), Folder::IfMissing::kMake));
  RETURN_IF_ERROR(SyncNames(parent));
  return made;
}

Status Writing(const std::string& path, const std::function<Status()>& write) {
  Status status = Guarded(write);
  const int number = ErrnoFromStatus(status);
  if (number == 0) return status;
  return Error(ErrorCode::kIoError, "cannot write ", QuoteString(path))
      .Detail(std::strerror(number))
      .ToStatus();
}

}  // namespace bowstring
