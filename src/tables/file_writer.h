// Writing a result to a file, or to a folder of partitions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/write/encoder.h"
#include "io/file_access.h"

namespace bowstring {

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
  bool overwrites() const { return overwrite_; }

  // After a failure, what is at the path is as it was.
  Status Write(arrow::RecordBatchReader* rows) const;

 private:
  explicit FileWriter(FileAccess access) : access_(std::move(access)) {}

  FileAccess access_;
  std::string path_;
  std::string extension_;
  Encoder encode_;
  std::vector<std::string> partition_by_;
  bool overwrite_ = false;
};

}  // namespace bowstring
