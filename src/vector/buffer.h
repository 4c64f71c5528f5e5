// Reference-counted memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "common/error.h"

namespace bowstring {

class TaskContext;

// Keeps alive whatever some raw pointers point into: our own buffers, or Arrow's.
using Owner = std::shared_ptr<const void>;

// An owner of both. Either may be null.
Owner JoinOwners(Owner a, Owner b);

// Bytes from Arrow's memory pool, aligned to 64. Copies share them. The pool recycles memory for
// each thread, so taking a new one for each batch is cheap.
class Buffer {
 public:
  // Kernels may read and write this many bytes past the size they asked for.
  static constexpr size_t kPadding = 64;

  Buffer() = default;

  // Uninitialised. Throws std::bad_alloc, which the task's boundary turns into out_of_memory.
  static Buffer Allocate(size_t bytes);
  static Buffer Filled(size_t bytes, uint8_t byte);
  static Buffer Copy(const void* data, size_t bytes);
  static Buffer Zeroed(size_t bytes) { return Filled(bytes, 0); }

  template <typename T>
  static Buffer Of(size_t count) {
    return Allocate(count * sizeof(T));
  }

  template <typename T>
  T* as() const {
    return static_cast<T*>(data_.get());
  }

  // A buffer of `bytes` that starts with the first `used` of this one.
  Buffer Enlarged(size_t used, size_t bytes) const;

  size_t size() const { return size_; }
  explicit operator bool() const { return data_ != nullptr; }

  Owner owner() const& { return data_; }
  Owner owner() && { return std::move(data_); }

 private:
  Buffer(std::shared_ptr<void> data, size_t size) : data_(std::move(data)), size_(size) {}

  std::shared_ptr<void> data_;
  size_t size_ = 0;
};

// Most of the time goes to page faults, which threads can take side by side.
Result<Buffer> FilledInParallel(const TaskContext& query, size_t bytes, uint8_t byte);

}  // namespace bowstring
