// A folder is filled under a hidden name beside its target. One that has files cannot be renamed
// over, so the two are exchanged in one call, and the old one is then removed.
#include "io/staged_folder.h"

#include <fcntl.h>

#include "io/folder_files.h"
#include "io/staging.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using enum Folder::IfMissing;

Status CheckReplaceable(const std::string& path, const WriteTarget& target, bool overwrite) {
  if (!target.mode) return Status::OK();
  ASSIGN_OR_RETURN(const Folder old, target.folder.Below(target.name));
  return ReplaceCheck(path, overwrite).Run(old);
}

}  // namespace

Status ReplaceFolder(const std::string& path, const FileAccess& access, bool overwrite,
                     const FillFolder& fill) {
  return Writing(path, [&] {
    ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
    const NewFolders parents(real.parent_path());
    ASSIGN_OR_RETURN(const WriteTarget target, FindTarget(path, access, kMake));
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
