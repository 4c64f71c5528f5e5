// A temporary file that only this process can reach.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "common/error.h"

namespace bowstring {

// It has no name, so the system frees it when it is closed, however the process ends. Thread-safe.
class SpillFile {
 public:
  // An empty `folder` means the system's.
  static Result<std::unique_ptr<SpillFile>> Create(std::string folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Gives the offset of the bytes.
  Result<size_t> Append(std::span<const char> bytes);
  Status Read(size_t offset, std::span<char> bytes) const;

 private:
  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}

  Status CheckDiskRoom() const;
  Status Failed(const char* action, int error) const;

  std::string folder_;
  int descriptor_ = -1;
  std::atomic<size_t> size_ = 0;
};

}  // namespace bowstring
