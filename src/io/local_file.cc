#include "io/local_file.h"

#include <arrow/io/file.h>

#include "common/identifier.h"
#include "io/folder.h"
#include "io/range_file.h"

namespace bowstring {
namespace {

// Not the time of the last change of status, as renaming or unlinking a file leaves its bytes.
Result<FileStamp> StampOf(const arrow::io::ReadableFile& file) {
  struct stat status{};
  if (fstat(file.file_descriptor(), &status) != 0) return StatusFromErrno();
  return FileStamp{status.st_ino, status.st_size, ModifiedAt(status)};
}

Status Changed(const std::string& name) {
  return Error(ErrorCode::kIoError, QuoteString(name), " has changed since the query was planned")
      .Hint("make the query anew, once the file is no longer being written")
      .ToStatus();
}

class SteadyFile : public RangeFile {
 public:
  SteadyFile(std::shared_ptr<arrow::io::ReadableFile> file, std::string name, FileStamp stamp)
      : file_(std::move(file)), name_(std::move(name)), stamp_(stamp) {}

 private:
  Result<int64_t> SizeUpTo(int64_t) override { return stamp_.size; }

  // A write changes the stamp before the bytes, so the check comes after the read.
  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    ASSIGN_OR_RETURN(const int64_t count,
                     ReadDescriptor(file_->file_descriptor(), position, size, out));
    ASSIGN_OR_RETURN(const FileStamp now, StampOf(*file_));
    return count == size && now == stamp_ ? Status::OK() : Changed(name_);
  }

  std::shared_ptr<arrow::io::ReadableFile> file_;
  std::string name_;
  FileStamp stamp_;
};

}  // namespace

Result<std::shared_ptr<arrow::io::RandomAccessFile>> ChangeWatch::Watch(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name) {
  auto local = std::dynamic_pointer_cast<arrow::io::ReadableFile>(file);
  if (local == nullptr) return file;
  ASSIGN_OR_RETURN(const FileStamp stamp, StampOf(*local));
  const std::scoped_lock lock(mutex_);
  // The files of /proc claim to be empty, whatever they hold.
  if (char first_byte = 0;
      !first_ && stamp.size == 0 && file->ReadAt(0, 1, &first_byte).ValueOr(0) > 0)
    return file;
  if (first_.value_or(stamp) != stamp) return Changed(name);
  first_ = stamp;
  return std::make_shared<SteadyFile>(std::move(local), name, stamp);
}

}  // namespace bowstring
