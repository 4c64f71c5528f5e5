// A file or a pipe to read, whether it is compressed or not. This is all that a format knows of
// where its bytes are.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/filesystem/type_fwd.h>

#include "io/file_format.h"
#include "io/range_file.h"
#include "io/read_errors.h"

namespace bowstring {

class FileAccess;
class TaskContext;
struct ObjectInfo;

// Cheap to copy, and thread-safe. It and its copies read only the version that was first opened.
// Only a pipe stays open between reads. Failures name the file.
class InputFile {
 public:
  // Opens the bytes as they are stored. It is called for each scan, from any thread.
  using Opener = std::function<Result<RangeFilePtr>()>;

  // `name` is the path as the user knows it.
  InputFile(std::string name, const arrow::fs::FileInfo& info, Opener open);
  InputFile(const std::string& name, const arrow::fs::FileInfo& info, const FileAccess& access);

  // A file that a lake table lists with its size, and that never changes. Nothing is asked of the
  // storage before it is read. The path is absolute.
  static InputFile OfKnownSize(const std::string& path, int64_t size, const FileAccess& access);

  // Asks the server for the size and the version, and keeps the bytes that come with the answer.
  static Result<InputFile> OfUrl(const std::string& url, const FileAccess& access);
  // The remote file that had this Version() in another process. Nothing unless reads can check
  // that.
  static std::optional<InputFile> OfVersion(const std::string& version, const FileAccess& access);

  // Nothing unless the path is `-` or a pipe. Standard input keeps its bytes for the whole process.
  static Result<std::optional<InputFile>> OfPipe(const std::string& path, const FileAccess& access);

  const std::string& name() const;
  // Absolute; empty for a pipe.
  const std::string& path() const;
  bool is_remote() const;
  // Of the bytes as they are stored. A guess for a pipe.
  int64_t size() const;
  double EstimateDecompressedSize() const;
  // Changes when the content does.
  std::string Version() const;

  // These give the bytes after decompression. A scan that will read the stream to its end passes
  // its query, so that a remote file is fetched ahead.
  Result<std::shared_ptr<arrow::io::InputStream>> OpenStream(
      const TaskContext* scanning = nullptr) const;
  Result<RangeFilePtr> OpenSeekable() const;
  Result<std::string> ReadStart(int64_t size) const;

 private:
  struct State;

  InputFile(const ObjectInfo& known, const FileAccess& access);

  Result<RangeFilePtr> OpenStored() const;
  Result<Compression> CompressionOf(RangeFile* stored) const;

  std::shared_ptr<State> state_;
};

// Fetches the first blocks of remote files together, as far as there is room to keep them, for a
// reader that will sample one file after another. A failure is left to that reader.
void FetchStarts(const std::vector<InputFile>& files);

// All of a small file's bytes, as they are stored. Nothing if there is no such file. The path is
// absolute.
Result<std::optional<std::string>> ReadWholeFile(const std::string& path, const FileAccess& access);

}  // namespace bowstring
