// A folder of partitions that new rows are added to.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/folder_change.h"
#include "tables/stored_columns.h"

namespace bowstring {

// What the folder holds at one moment.
class PartitionFolderState {
 public:
  struct Target {
    const std::string& path;
    // As the new rows spell them.
    std::vector<std::string> keys;
    FileFormat format;
    const FileOptions& write_options;
    const FileAccess& access;
  };

  // Fails unless all its data is of that format, and under those keys.
  static Result<PartitionFolderState> Read(Target target);

  // The columns of `rows` as they are to be written there.
  Result<std::shared_ptr<arrow::Schema>> StoredSchema(std::shared_ptr<arrow::Schema> rows) const;

  // Where the staged files of rows of that schema go. If `replaces`, they take the place of the
  // data files in their partitions.
  Result<FolderChange> Plan(const std::vector<std::filesystem::path>& staged,
                            const arrow::Schema& stored, bool replaces) const;

 private:
  explicit PartitionFolderState(Target target) : target_(std::move(target)) {}

  Status Add(FolderFile file);
  ExistingFile Existing(const FolderFile& file) const;

  Target target_;
  std::vector<FolderFile> data_;
  // The files that keep the columns of a table without rows.
  std::vector<std::filesystem::path> placeholders_;
  // Hadoop's, each of which belongs to a data file.
  std::vector<std::filesystem::path> checksums_;
};

}  // namespace bowstring
