// Memory that no operator accounts for, yet that a query can make as large as it likes, as in
// repeat('x', 1000000) for each row of a batch. All of this throws a Failure, and does nothing on a
// thread that works for no query.
#pragma once

#include <cstddef>
#include <memory>

namespace bowstring {

// Less than this is not worth counting. A batch's column of fixed-width values is never more.
inline constexpr size_t kLargeBytes = 1 << 20;

// While it lives, this thread computes a function's values.
class FunctionMemoryScope {
 public:
  FunctionMemoryScope();
  FunctionMemoryScope(const FunctionMemoryScope&) = delete;
  FunctionMemoryScope& operator=(const FunctionMemoryScope&) = delete;
  ~FunctionMemoryScope();

 private:
  bool previous_;
};

// For a large buffer that is about to be allocated. One for a function's values is charged to the
// query until the result is dropped. Any other is its operator's to count, and is only refused if
// it is more than the whole limit.
[[nodiscard]] std::shared_ptr<void> AccountForLarge(size_t bytes);

// For a value that is about to grow to `bytes` outside of a buffer. It is a stop point too.
void CheckRoomForLarge(size_t bytes);
inline void CheckRoom(size_t bytes) {
  if (bytes > kLargeBytes) CheckRoomForLarge(bytes);
}

// CheckRoom for a vector or string that is about to get `more` elements, if it has to grow.
template <typename Container>
void CheckGrowth(const Container& values, size_t more) {
  if (values.size() + more > values.capacity())
    CheckRoom(((2 * values.size()) + more) * sizeof(typename Container::value_type));
}

}  // namespace bowstring
