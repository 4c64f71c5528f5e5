// A file as the formats read it: by byte range, wherever it is stored.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "common/error.h"

namespace bowstring {

using ByteRange = arrow::io::ReadRange;

// How to fetch from storage where each request costs a round trip.
struct FetchPolicy {
  // Ranges at most this far apart are fetched as one, with the bytes between them.
  int64_t max_gap = 0;
  // No request is longer, so that a long range is fetched by several at once.
  int64_t max_request = 0;
  // How many requests one reader starts ahead of its reads.
  size_t max_in_flight = 0;
};

// A kind of storage implements the two protected functions, version() and, if it is remote,
// fetch_policy(). The file has no position, so threads can share it.
class RangeFile : public arrow::io::RandomAccessFile {
 public:
  // Tells one content of the file from another, as an ETag does. Once the file has changed, reads
  // must give the old bytes or fail.
  virtual std::string version() const { return {}; }

  // Nothing if small reads are cheap, as they are on a local disk.
  virtual std::optional<FetchPolicy> fetch_policy() const { return std::nullopt; }

  // Announces the ranges that will be read next, in place of any earlier ones. Only a file from
  // WithReadAhead acts on this; no other even calls `list_ranges`.
  virtual Status Prefetch(const std::function<std::vector<ByteRange>()>& /*list_ranges*/) {
    return Status::OK();
  }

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
  // The size. A file that learns its size by reading may stop at any number from `enough`.
  virtual Result<int64_t> SizeUpTo(int64_t enough) = 0;
  virtual Status ReadExactly(int64_t position, int64_t size, uint8_t* out) = 0;

  // Fewer than `size` only at the end.
  static Result<int64_t> ReadDescriptor(int descriptor, int64_t position, int64_t size,
                                        uint8_t* out);

 private:
  static Status NoPosition() { return Status::NotImplemented("the file is read by offset"); }

  Result<int64_t> Available(int64_t position, int64_t size, bool may_be_short);
};

using RangeFilePtr = std::shared_ptr<RangeFile>;

}  // namespace bowstring
