#include "io/spool.h"

#include <filesystem>
#include <functional>
#include <mutex>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/errno_status.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

class SpoolFile : public RangeFile {
 public:
  // Gives 0 only at the end.
  using Pull = std::function<Result<int64_t>(int64_t most, uint8_t* out)>;

  static Result<RangeFilePtr> Make(Pull pull) {
    ASSIGN_OR_RETURN(FileDescriptor copy, MakeTemporaryFile());
    ASSIGN_OR_RETURN(auto writer, arrow::io::FileOutputStream::Open(copy.fd()));
    copy.Detach();
    return std::make_shared<SpoolFile>(std::move(pull), std::move(writer));
  }

  SpoolFile(Pull pull, std::shared_ptr<arrow::io::FileOutputStream> copy)
      : pull_(std::move(pull)), copy_(std::move(copy)) {}

 private:
  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    ASSIGN_OR_RETURN(const int64_t count,
                     ReadDescriptor(copy_->file_descriptor(), position, size, out));
    return count == size ? Status::OK() : StatusFromErrno(EIO);
  }

  // A failure is kept, as the bytes that it lost cannot be read again.
  Result<int64_t> SizeUpTo(int64_t end) override {
    const std::scoped_lock lock(mutex_);
    while (status_.ok() && pull_ && size_ < end) {
      CheckCancelled();
      status_ = Guarded([&] { return CopyMore(); });
    }
    RETURN_IF_ERROR(status_);
    return size_;
  }

  Status CopyMore() {
    ASSIGN_OR_RETURN(const int64_t count, pull_(std::ssize(block_), block_.data()));
    if (count == 0) pull_ = nullptr;
    size_ += count;
    return copy_->Write(block_.data(), count);
  }

  std::mutex mutex_;
  Pull pull_;
  std::shared_ptr<arrow::io::FileOutputStream> copy_;
  std::vector<uint8_t> block_ = std::vector<uint8_t>(256 << 10);
  int64_t size_ = 0;
  Status status_;
};

}  // namespace

Result<FileDescriptor> MakeTemporaryFile() {
  std::error_code ignored;
  std::string name = std::filesystem::temp_directory_path(ignored) / "bowstring-XXXXXX";
  FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.closed()) return StatusFromErrno().WithMessage("cannot create ", name);
  unlink(name.c_str());
  return file;
}

Status WriteToDescriptor(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const int64_t count = write(file.fd(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return StatusFromErrno();
    bytes.remove_prefix(std::max<int64_t>(count, 0));
  }
  return Status::OK();
}

Result<RangeFilePtr> Spool(std::shared_ptr<arrow::io::InputStream> stream) {
  return SpoolFile::Make(
      [stream = std::move(stream)](int64_t most, uint8_t* out) { return stream->Read(most, out); });
}

Result<RangeFilePtr> SpoolDescriptor(FileDescriptor descriptor) {
  return SpoolFile::Make([pipe = std::make_shared<FileDescriptor>(std::move(descriptor))](
                             int64_t most, uint8_t* out) -> Result<int64_t> {
    for (;;) {
      if (const int64_t count = read(pipe->fd(), out, most); count >= 0) return count;
      if (errno != EINTR) return StatusFromErrno();
    }
  });
}

}  // namespace bowstring
