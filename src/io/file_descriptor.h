// An open file descriptor with one owner.
#pragma once

#include <utility>

#include <unistd.h>

namespace bowstring {

class FileDescriptor {
 public:
  // Takes what open(2) returns, which is negative after a failure.
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.Detach()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (!closed()) close(fd_);
  }

  int fd() const { return fd_; }
  bool closed() const { return fd_ < 0; }
  // Leaves the closing to the caller.
  int Detach() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

}  // namespace bowstring
