// Writing a result to a file, or to a folder of partitions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/write/encoder.h"
#include "io/file_access.h"
#include "io/staged_folder.h"

namespace bowstring {

class PartitionFolderState;
struct FolderChange;

class FileWriter {
 public:
  // Without `format` or the option of that name, the path's extension decides.
  static Result<FileWriter> Make(std::string path, std::optional<FileFormat> format,
                                 const FileOptions& options, FileAccess access);

  const std::string& path() const { return path_; }
  const FileAccess& access() const { return access_; }
  // Whether the target is a device or a pipe, so that a write cannot be taken back.
  bool is_direct() const;
  // Of the files in a folder, without its first dot.
  const std::string& extension() const { return extension_; }
  bool is_partitioned() const { return !partition_by_.empty(); }
  const std::vector<std::string>& partition_by() const { return partition_by_; }
  FileFormat format() const { return format_; }
  // Whether it adds to the files that its folder has.
  bool keeps_files() const { return mode_ == Mode::kAppend || mode_ == Mode::kOverwritePartitions; }

  // After a failure, what is at the path is as it was.
  Status Write(arrow::RecordBatchReader* rows) const;

  // The two steps of writing a folder, for a caller that makes the files itself. The first checks
  // the folder, and gives the schema that rows of this one are to have there.
  Result<std::shared_ptr<arrow::Schema>> PrepareFolder(std::shared_ptr<arrow::Schema> rows) const;
  Status WriteFolder(const std::shared_ptr<arrow::Schema>& stored, const FillFolder& fill) const;

 private:
  // What becomes of the files that a folder has already.
  enum class Mode : uint8_t { kCreate, kOverwrite, kAppend, kOverwritePartitions };

  Status TakeMode(OptionReader* options);
  Result<PartitionFolderState> ReadFolder(const arrow::Schema& rows) const;
  Result<FolderChange> PlanAddition(const std::vector<std::filesystem::path>& staged,
                                    const std::shared_ptr<arrow::Schema>& stored) const;
  Result<FolderChange> PlanReplacement(const std::vector<std::filesystem::path>& staged) const;

  explicit FileWriter(FileAccess access) : access_(std::move(access)) {}

  FileAccess access_;
  std::string path_;
  std::string extension_;
  Encoder encode_;
  std::vector<std::string> partition_by_;
  Mode mode_ = Mode::kCreate;
  FileFormat format_ = FileFormat::kParquet;
  FileOptions options_;
};

}  // namespace bowstring
