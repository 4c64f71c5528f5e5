// Finding the files that a path stands for: itself, those in a folder, or those that match a glob.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/file_access.h"
#include "io/file_format.h"
#include "io/input_file.h"

namespace bowstring {

struct ListedFile {
  InputFile file;
  // The folders above it that may name a partition, outermost first.
  std::vector<std::string> folders;
};

class PathPattern {
 public:
  static Result<PathPattern> Make(const std::string& path, FileAccess access);

  // At least one, in order of path. Of a folder's files, notes are left out, and so are other
  // formats than a given one. Fails where a file may or may not be data.
  Result<std::vector<ListedFile>> List(std::optional<FileFormat> format) const;

  // What qualifies the columns: the stem of the last part of the path that has no wildcard.
  std::string Alias() const;
  // The same without asking the disk, for a path that may have wildcards unless it `exists`.
  static std::string AliasOf(const std::string& absolute, bool exists);

  // The path as it was written, unless that has since come to mean another.
  const std::string& Path() const;
  bool is_pipe() const { return pipe_.has_value(); }

 private:
  explicit PathPattern(FileAccess access) : access_(std::move(access)) {}

  Result<std::vector<ListedFile>> ListRemote(std::optional<FileFormat> format) const;
  // The files that match `pattern` below `start`. `info` is that of the whole path as it is
  // written.
  Result<std::vector<ListedFile>> Walk(const FileAccess& access, const arrow::fs::FileInfo& start,
                                       const std::vector<std::string>& pattern,
                                       const arrow::fs::FileInfo& info,
                                       std::optional<FileFormat> format) const;

  FileAccess access_;
  std::string written_;
  std::string absolute_;
  std::optional<InputFile> pipe_;
};

}  // namespace bowstring
