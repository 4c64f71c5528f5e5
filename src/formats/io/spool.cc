#include "formats/io/spool.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/util/io_util.h>
#include <unistd.h>

namespace bowstring {
namespace {

using arrow::internal::FileDescriptor;

class SpoolFile : public arrow::io::RandomAccessFile {
 public:
  // Gives 0 only at the end.
  using Pull = std::function<Result<int64_t>(int64_t most, uint8_t* out)>;

  static Result<std::shared_ptr<RandomAccessFile>> Make(Pull pull) {
    std::error_code ignored;
    std::string name = std::filesystem::temp_directory_path(ignored) / "bowstring-XXXXXX";
    FileDescriptor copy(mkstemp(name.data()));
    if (copy.closed()) return arrow::internal::IOErrorFromErrno(errno, "cannot create ", name);
    unlink(name.c_str());
    return std::make_shared<SpoolFile>(std::move(pull), std::move(copy));
  }

  SpoolFile(Pull pull, FileDescriptor copy) : pull_(std::move(pull)), copy_(std::move(copy)) {}

  Result<int64_t> GetSize() override { return CopyUpTo(INT64_MAX); }

  Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    return ReadAt(position, size, true, out);
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) override {
    return ReadAt(position, size, true);
  }
  Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short, void* out) override {
    RETURN_IF_ERROR(Available(position, size, may_be_short));
    return arrow::internal::FileReadAt(copy_.fd(), static_cast<uint8_t*>(out), position, size);
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                bool may_be_short) override {
    ASSIGN_OR_RETURN(const int64_t count, Available(position, size, may_be_short));
    ASSIGN_OR_RETURN(std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(count));
    RETURN_IF_ERROR(ReadAt(position, bytes->size(), true, bytes->mutable_data()));
    return bytes;
  }

  // Readers share the file, so it has no position.
  Result<int64_t> Read(int64_t, void*) override { return NoPosition(); }
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return NoPosition(); }
  Status Seek(int64_t) override { return NoPosition(); }
  Result<int64_t> Tell() const override { return NoPosition(); }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  static Status NoPosition() { return Status::NotImplemented("a spool is read by offset"); }

  Result<int64_t> Available(int64_t position, int64_t size, bool may_be_short) {
    if (position < 0 || size < 0 || size > INT64_MAX - position)
      return Status::Invalid("an offset is out of range");
    ASSIGN_OR_RETURN(const int64_t end, CopyUpTo(position + size));
    if (!may_be_short && end < position + size) return Status::Invalid("it ends too soon");
    return std::clamp<int64_t>(end - position, 0, size);
  }

  // A failure is kept, as the bytes that it lost cannot be read again.
  Result<int64_t> CopyUpTo(int64_t end) {
    const std::scoped_lock lock(mutex_);
    while (status_.ok() && pull_ && size_ < end) status_ = CopyMore();
    RETURN_IF_ERROR(status_);
    return size_;
  }

  Status CopyMore() {
    ASSIGN_OR_RETURN(const int64_t count, pull_(std::ssize(block_), block_.data()));
    if (count == 0) pull_ = nullptr;
    size_ += count;
    return arrow::internal::FileWrite(copy_.fd(), block_.data(), count);
  }

  std::mutex mutex_;
  Pull pull_;
  FileDescriptor copy_;
  std::vector<uint8_t> block_ = std::vector<uint8_t>(256 << 10);
  int64_t size_ = 0;
  Status status_;
};

}  // namespace

Result<std::shared_ptr<arrow::io::RandomAccessFile>> Spool(
    std::shared_ptr<arrow::io::InputStream> stream) {
  return SpoolFile::Make(
      [stream = std::move(stream)](int64_t most, uint8_t* out) { return stream->Read(most, out); });
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> SpoolDescriptor(int descriptor) {
  return SpoolFile::Make([pipe = std::make_shared<FileDescriptor>(descriptor)](
                             int64_t most, uint8_t* out) -> Result<int64_t> {
    for (;;) {
      if (const int64_t count = read(pipe->fd(), out, most); count >= 0) return count;
      if (errno != EINTR) return arrow::internal::IOErrorFromErrno(errno, "cannot read the pipe");
    }
  });
}

}  // namespace bowstring
