#include "io/local_file.h"

#include <chrono>

#include <sys/stat.h>
#include <unistd.h>

#include "common/errno_status.h"
#include "io/folder.h"
#include "io/read_errors.h"
#include "io/spool.h"

namespace bowstring {
namespace {

// Not the time of the last change of status, as renaming or unlinking a file leaves its bytes.
struct FileStamp {
  uint64_t inode;
  int64_t size;
  std::chrono::nanoseconds modified;

  bool operator==(const FileStamp&) const = default;
};

Result<FileStamp> StampOf(const FileDescriptor& file) {
  struct stat status{};
  if (fstat(file.fd(), &status) != 0) return StatusFromErrno();
  return FileStamp{status.st_ino, status.st_size, ModifiedAt(status)};
}

class LocalFile : public RangeFile {
 public:
  LocalFile(FileDescriptor file, std::string name, FileStamp stamp)
      : file_(std::move(file)), name_(std::move(name)), stamp_(stamp) {}

  std::string version() const override {
    return Concat(stamp_.inode, ' ', stamp_.size, ' ', stamp_.modified.count());
  }

 private:
  Result<int64_t> SizeUpTo(int64_t) override { return stamp_.size; }

  // A write changes the stamp before the bytes, so the check comes after the read.
  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    ASSIGN_OR_RETURN(const int64_t count, ReadDescriptor(file_.fd(), position, size, out));
    ASSIGN_OR_RETURN(const FileStamp now, StampOf(file_));
    return count == size && now == stamp_ ? Status::OK() : FileChanged(name_);
  }

  FileDescriptor file_;
  std::string name_;
  FileStamp stamp_;
};

}  // namespace

Result<RangeFilePtr> OpenLocalFile(FileDescriptor descriptor, std::string name) {
  ASSIGN_OR_RETURN(const FileStamp stamp, StampOf(descriptor));
  // The files of /proc claim to be empty, whatever they hold.
  if (char first_byte = 0; stamp.size == 0 && pread(descriptor.fd(), &first_byte, 1, 0) > 0)
    return SpoolDescriptor(std::move(descriptor));
  return std::make_shared<LocalFile>(std::move(descriptor), std::move(name), stamp);
}

}  // namespace bowstring
