// A file in memory that records how it is read.
#pragma once

#include <cstring>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "io/range_file.h"

namespace bowstring {

class CountingFile : public RangeFile {
 public:
  // Offset and length.
  using Read = std::pair<int64_t, int64_t>;

  // With a policy it passes for a remote file.
  explicit CountingFile(std::string bytes, std::optional<FetchPolicy> policy = std::nullopt)
      : bytes_(std::move(bytes)), policy_(policy) {}

  std::optional<FetchPolicy> fetch_policy() const override { return policy_; }
  const std::string& bytes() const { return bytes_; }

  // The reads since the last call.
  std::vector<Read> TakeReads() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(reads_, {});
  }

  // Called with the offset before each read, on the thread that reads. It can wait, or fail.
  std::function<Status(int64_t)> on_read;

 private:
  Result<int64_t> SizeUpTo(int64_t) override { return std::ssize(bytes_); }

  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    if (on_read) RETURN_IF_ERROR(on_read(position));
    std::memcpy(out, bytes_.data() + position, size);
    const std::scoped_lock lock(mutex_);
    reads_.emplace_back(position, size);
    return Status::OK();
  }

  std::string bytes_;
  std::optional<FetchPolicy> policy_;
  std::mutex mutex_;
  std::vector<Read> reads_;
};

}  // namespace bowstring
