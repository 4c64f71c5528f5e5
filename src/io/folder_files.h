// What is in a folder that is about to be written to, on the local disk or in an object store.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <arrow/filesystem/filesystem.h>

#include "io/file_access.h"

namespace bowstring {

struct FolderFile {
  // From the folder.
  std::filesystem::path path;
  arrow::fs::FileInfo info;
};

// Everything at any depth but the folders themselves, in order of path. A link to a folder is
// listed, and not followed. Empty if there is no such folder.
Result<std::vector<FolderFile>> ListFolderFiles(const std::string& folder,
                                                const FileAccess& access);

// Fails if the folder is a Delta, Iceberg or Hudi table, or lies in one. Such a table lists its
// files, so it would not see new ones, and would miss those that are removed.
Status CheckNotInLakeTable(const std::string& folder, const FileAccess& access);

// The error for a file that keeps a folder from being written to. `why` follows "which".
Status ForeignFile(const std::string& folder, const std::filesystem::path& file,
                   const std::string& why);

// Whether we gave the file its name, such as data_00007.parquet.
bool IsOwnDataFile(const std::string& name);

// Whether a folder holds one table and nothing else, so that replacing it removes only that.
class ReplaceCheck {
 public:
  // `path` is what the user calls the folder.
  ReplaceCheck(const std::string& path, bool overwrite) : path_(path), overwrite_(overwrite) {}

  // `below` leads from that folder to this one.
  Status Run(const Folder& folder, const std::filesystem::path& below = {});
  Status Run(const std::vector<FolderFile>& files);

 private:
  Status CheckMayHaveEntries() const;
  Status CheckFile(const std::filesystem::path& file);

  const std::string& path_;
  bool overwrite_;
  std::filesystem::path first_;
  std::string layout_;
};

}  // namespace bowstring
