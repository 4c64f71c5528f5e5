// Making sure that all the bytes which a query reads of a file are of one version of it.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "common/error.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {

struct FileStamp {
  uint64_t inode;
  int64_t size;
  std::chrono::nanoseconds modified;

  bool operator==(const FileStamp&) const = default;
};

// For one file, however often it is opened. Thread-safe.
class ChangeWatch {
 public:
  // The same bytes. Opening fails, or else reading does, once the file is not as it was first seen.
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Watch(
      std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name);

 private:
  ForkSafeMutex mutex_;
  std::optional<FileStamp> first_;
};

}  // namespace bowstring
