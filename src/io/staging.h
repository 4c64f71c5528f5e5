// What staged files and staged folders share: finding a target on the local disk, and a hidden
// name beside it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/file_access.h"

namespace bowstring {

// Sixteen hexadecimal digits that no other writer chooses.
std::string RandomTag();

// A hidden name for unfinished output, which no other writer chooses.
std::string NewStagingName();

// A hidden name in a folder. Whatever has that name in the end is removed.
class StagingName {
 public:
  explicit StagingName(const Folder& folder);
  StagingName(const StagingName&) = delete;
  StagingName& operator=(const StagingName&) = delete;
  ~StagingName() {
    if (!is_kept_) folder_.Remove(name_);
  }

  const std::string& name() const { return name_; }
  // For when it holds the only copy of something.
  void Keep() { is_kept_ = true; }

  Status RenameTo(const std::string& target) const { return folder_.Move(name_, folder_, target); }
  // False if the name is taken. Unlike an exclusive rename, this works on NFS too.
  Result<bool> LinkAs(const std::string& target) const;
  Status ExchangeWith(const std::string& target) const;

 private:
  const Folder& folder_;
  std::string name_;
  bool is_kept_ = false;
};

// The folders on the way to a target that do not exist yet. Those that are empty in the end, as
// they are after a failure, are removed again.
class NewFolders {
 public:
  explicit NewFolders(const std::filesystem::path& innermost);
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders();

 private:
  std::optional<Folder> existing_;
  std::vector<std::filesystem::path> innermost_first_;
};

struct WriteTarget {
  Folder folder;
  std::string name;
  // Of what is there now, if anything is.
  std::optional<mode_t> mode;
};

// The stage is beside the target, so the target cannot be an allowed folder itself.
Result<std::filesystem::path> ResolveTarget(const std::string& path, const FileAccess& access);
Result<WriteTarget> FindTarget(const std::string& path, const FileAccess& access,
                               Folder::IfMissing if_missing);

Status KeepPermissions(const WriteTarget& target, const FileDescriptor& staged);

// Makes the folder's entries survive a power cut.
Status SyncNames(const Folder& folder);
// A new folder is lost in a power cut, with its files, unless the one above it is synced.
Result<Folder> MakeLastingFolder(const std::filesystem::path& path);

// Turns the system's failures into io_error. Those of the query have their codes already, and pass
// through.
Status Writing(const std::string& path, const std::function<Status()>& write);

}  // namespace bowstring
