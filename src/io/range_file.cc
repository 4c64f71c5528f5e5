#include "io/range_file.h"

#include <algorithm>

#include <arrow/util/future.h>
#include <unistd.h>

#include "common/errno_status.h"
#include "io/error_capture.h"
#include "io/file_pool.h"

namespace bowstring {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

Result<int64_t> RangeFile::ReadAt(int64_t position, int64_t size, bool may_be_short, void* out) {
  ASSIGN_OR_RETURN(const int64_t count, Available(position, size, may_be_short));
  RETURN_IF_ERROR(ErrorCapture::Record(ReadExactly(position, count, static_cast<uint8_t*>(out))));
  return count;
}

Result<BufferPtr> RangeFile::ReadAt(int64_t position, int64_t size, bool may_be_short) {
  ASSIGN_OR_RETURN(const int64_t count, Available(position, size, may_be_short));
  ASSIGN_OR_RETURN(BufferPtr bytes, arrow::AllocateBuffer(count, FilePool()));
  RETURN_IF_ERROR(ReadAt(position, count, false, bytes->mutable_data()));
  return bytes;
}

arrow::Future<BufferPtr> RangeFile::ReadAsync(const arrow::io::IOContext&, int64_t position,
                                              int64_t size, bool may_be_short) {
  return arrow::Future<BufferPtr>::MakeFinished(ReadAt(position, size, may_be_short));
}

arrow::Future<BufferPtr> RangeFile::ReadAsync(const arrow::io::IOContext& context, int64_t position,
                                              int64_t size) {
  return ReadAsync(context, position, size, true);
}

Result<int64_t> RangeFile::ReadDescriptor(int descriptor, int64_t position, int64_t size,
                                          uint8_t* out) {
  constexpr int64_t kMostAtOnce = 1 << 30;
  int64_t done = 0;
  while (done < size) {
    const int64_t count =
        pread(descriptor, out + done, std::min(size - done, kMostAtOnce), position + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return StatusFromErrno();
    done += std::max<int64_t>(count, 0);
  }
  return done;
}

Result<int64_t> RangeFile::Available(int64_t position, int64_t size, bool may_be_short) {
  if (position < 0 || size < 0 || size > INT64_MAX - position)
    return Status::Invalid("an offset is out of range");
  const Result<int64_t> found = SizeUpTo(position + size);
  if (!found.ok()) return ErrorCapture::Record(found.status());
  const int64_t end = *found;
  if (!may_be_short && end < position + size) return Status::Invalid("it ends too soon");
  return std::clamp<int64_t>(end - position, 0, size);
}

}  // namespace bowstring
