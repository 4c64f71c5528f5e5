// Reference-counted memory.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace bowstring {

// Keeps alive whatever some raw pointers point into: our own buffers, or Arrow's.
using Owner = std::shared_ptr<const void>;

// An owner of both. Either may be null.
Owner JoinOwners(Owner a, Owner b);

// Bytes, aligned to 64. Copies share them. Batch-sized buffers are recycled through a
// per-thread cache, so taking a new one for each batch is cheap.
class Buffer {
 public:
  // Kernels may read and write this many bytes past the size they asked for.
  static constexpr size_t kPadding = 64;

  Buffer() = default;

  // Uninitialised. Throws std::bad_alloc, which the task's boundary turns into out_of_memory.
  static Buffer Allocate(size_t bytes);
  static Buffer Zeroed(size_t bytes);

  template <typename T>
  static Buffer Of(size_t count) {
    return Allocate(count * sizeof(T));
  }

  template <typename T>
  T* as() const {
    return static_cast<T*>(data_.get());
  }

  size_t size() const { return size_; }
  explicit operator bool() const { return data_ != nullptr; }

  Owner owner() const& { return data_; }
  Owner owner() && { return std::move(data_); }

 private:
  Buffer(std::shared_ptr<void> data, size_t size) : data_(std::move(data)), size_(size) {}

  std::shared_ptr<void> data_;
  size_t size_ = 0;
};

}  // namespace bowstring
