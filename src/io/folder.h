// An open folder. Its files are reached with openat(2) and never through a link, so they are in
// this folder even if its path is renamed or replaced meanwhile.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include <sys/stat.h>

#include "common/errno_status.h"
#include "common/error.h"
#include "io/file_descriptor.h"

namespace bowstring {

// Since 1970.
std::chrono::nanoseconds ModifiedAt(const struct stat& file);

class Folder {
 public:
  enum class IfMissing : uint8_t { kFail, kMake };

  // `path` is absolute, and has no link and no `..` in it.
  static Result<Folder> Open(const std::filesystem::path& path,
                             IfMissing if_missing = IfMissing::kFail);
  // For any path, where access is not confined.
  static Result<Folder> OpenThroughLinks(const std::filesystem::path& path);
  Result<Folder> Below(const std::filesystem::path& path,
                       IfMissing if_missing = IfMissing::kFail) const;

  // `flags` are those of open(2).
  Result<FileDescriptor> OpenFile(const std::string& name, int flags) const;
  Result<struct stat> StatusOf(const std::string& name) const;
  Result<std::vector<std::string>> Names() const;
  Status Move(const std::string& name, const Folder& into, const std::string& new_name) const;
  // With all that is below it, as far as that can be done.
  void Remove(const std::string& name) const noexcept;

  int descriptor() const { return descriptor_.fd(); }
  // Where it was when it was opened, for another process to find it.
  const std::filesystem::path& path() const { return path_; }

 private:
  Folder(FileDescriptor descriptor, std::filesystem::path path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  FileDescriptor descriptor_;
  std::filesystem::path path_;
};

}  // namespace bowstring
