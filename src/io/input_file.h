// A file or a pipe to read, whether it is compressed or not. Failures name the file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/io/type_fwd.h>

#include "io/error_capture.h"
#include "io/file_access.h"
#include "io/local_file.h"

namespace bowstring {

// Cheap to copy, and thread-safe. It and its copies read only the version that was first opened.
// Only a pipe stays open between reads.
class InputFile {
 public:
  // `name` is the path as the user knows it.
  InputFile(std::string name, const arrow::fs::FileInfo& info, FileAccess access);

  // Nothing unless the path is `-` or a pipe. Standard input keeps its bytes for the whole process.
  static Result<std::optional<InputFile>> OfPipe(const std::string& path, const FileAccess& access);

  const std::string& name() const { return name_; }
  // Absolute; empty for a pipe.
  const std::string& path() const { return path_; }
  // Of the bytes as they are stored. A guess for a pipe.
  int64_t size() const { return size_; }
  // Changes when the content does.
  std::string Version() const;

  // These give the bytes after decompression.
  Result<std::shared_ptr<arrow::io::InputStream>> OpenStream() const;
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenSeekable() const;
  Result<std::string> ReadStart(int64_t size) const;

 private:
  InputFile(std::string name, std::shared_ptr<arrow::io::RandomAccessFile> pipe, FileAccess access);
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenStored() const;

  std::string name_;
  std::string path_;
  int64_t size_ = 0;
  int64_t modified_ = 0;
  FileAccess access_;
  std::shared_ptr<ChangeWatch> watch_ = std::make_shared<ChangeWatch>();
  std::shared_ptr<arrow::io::RandomAccessFile> pipe_;
};

// A library's failure to read a file, as invalid_file unless the system is to blame. A failure
// that is coded already stays as it is.
Status CannotRead(const std::string& path, const Status& cause);

// The exception being handled. Parquet's library wraps the statuses of files and memory in them.
Status StatusFromReaderException();

template <typename Body>
auto GuardRead(const std::string& path, Body body) -> decltype(body()) {
  const ErrorCapture cause;
  Status failure;
  try {
    auto result = body();
    if (result.ok() && cause.status().ok()) return result;
    failure = arrow::ToStatus(result);
  } catch (...) {
    failure = StatusFromReaderException();
  }
  return CannotRead(path, cause.status() & failure);
}

}  // namespace bowstring
