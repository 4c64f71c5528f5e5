// A file or a pipe to read, whether it is compressed or not. Failures name the file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/io/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// The one through which all files are found and read. Only local files are enabled.
const std::shared_ptr<arrow::fs::FileSystem>& FileSystem();

// Fails for a URL. Expands `~`, and fixes the path against a change of working directory.
Result<std::string> AbsolutePath(const std::string& path);

// Cheap to copy, and thread-safe.
class InputFile {
 public:
  // `name` is the path as the user knows it.
  InputFile(std::string name, const arrow::fs::FileInfo& info);

  // Nothing unless the path is `-` or a pipe. Standard input keeps its bytes for the whole process.
  static Result<std::optional<InputFile>> OfPipe(const std::string& path);

  const std::string& name() const { return name_; }
  // Of the bytes as they are stored. A guess for a pipe.
  int64_t size() const { return size_; }
  // Changes when the content does.
  std::string Version() const;

  // A copy that holds the file open, and so goes on seeing it if it is replaced.
  Result<InputFile> Held() const;

  // These give the bytes after decompression.
  Result<std::shared_ptr<arrow::io::InputStream>> OpenStream() const;
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenSeekable() const;
  Result<std::string> ReadStart(int64_t size) const;

 private:
  InputFile(std::string name, std::shared_ptr<arrow::io::RandomAccessFile> pipe);
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenStored() const;

  std::string name_;
  std::string path_;
  int64_t size_ = 0;
  int64_t modified_ = 0;
  std::shared_ptr<arrow::io::RandomAccessFile> held_;
};

// A library's failure to read a file, as invalid_file unless the system is to blame. A failure
// that is coded already stays as it is.
Status CannotRead(const std::string& path, const Status& cause);

template <typename Body>
auto Blaming(const std::string& path, Body body) -> decltype(body()) {
  auto result = Guarded(body);
  if (result.ok()) return result;
  return CannotRead(path, arrow::ToStatus(result));
}

}  // namespace bowstring
