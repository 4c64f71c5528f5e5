// What files share that several readers use at once, and that therefore have no position.
#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "common/error.h"

namespace bowstring {

class RangeFile : public arrow::io::RandomAccessFile {
 public:
  Result<int64_t> GetSize() final { return SizeUpTo(INT64_MAX); }

  Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) final {
    return ReadAt(position, size, true, out);
  }
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) final {
    return ReadAt(position, size, true);
  }
  Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short, void* out) final;
  // No more is allocated than the file has, whatever a header in it claims.
  Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                bool may_be_short) final;

  // On the caller's thread. One of Arrow's would hold the file beyond the query's end, and would
  // not survive an exception.
  using RandomAccessFile::ReadAsync;
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext&,
                                                          int64_t position, int64_t size,
                                                          bool may_be_short) final;
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext&,
                                                          int64_t position, int64_t size) final;

  Result<int64_t> Read(int64_t, void*) final { return NoPosition(); }
  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) final { return NoPosition(); }
  Status Seek(int64_t) final { return NoPosition(); }
  Result<int64_t> Tell() const final { return NoPosition(); }
  Status Close() final { return Status::OK(); }
  bool closed() const final { return false; }

 protected:
  // The size, or anything from `enough` if it is at least that.
  virtual Result<int64_t> SizeUpTo(int64_t enough) = 0;
  virtual Status ReadExactly(int64_t position, int64_t size, uint8_t* out) = 0;

  // Fewer than `size` only at the end.
  static Result<int64_t> ReadDescriptor(int descriptor, int64_t position, int64_t size,
                                        uint8_t* out);

 private:
  static Status NoPosition() { return Status::NotImplemented("the file is read by offset"); }

  Result<int64_t> Available(int64_t position, int64_t size, bool may_be_short);
};

}  // namespace bowstring
