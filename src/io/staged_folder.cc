// A folder is filled under a hidden name beside its target. One that has files cannot be renamed
// over, so the two are exchanged in one call, and the old one is then removed.
#include "io/staged_folder.h"

#include <algorithm>

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/data_files.h"
#include "io/staging.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;
using enum Folder::IfMissing;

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

Status CheckReplaceable(const std::string& path, const WriteTarget& target, bool overwrite) {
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
