// Walking and destroying trees of any depth, on a stack of any size.
#pragma once

#include <memory>
#include <utility>

namespace bowstring {

// Every recursion whose depth a query decides calls this on each level. It throws a Failure if the
// thread's stack is nearly used up, and now and then it is a CheckCancelled.
void CheckStackDepth();

namespace recursion {

struct Held {
  virtual ~Held() = default;
  Held* next_to_delete = nullptr;
};

template <typename T>
struct Holder : Held {
  template <typename... Args>
  explicit Holder(Args&&... args) : value(std::forward<Args>(args)...) {}
  T value;
};

// Inside too many others, it leaves the deletion to the outermost.
void Delete(Held* held) noexcept;

}  // namespace recursion

// make_shared for a node that owns others like it: their destructors nest only a few deep.
template <typename T, typename... Args>
std::shared_ptr<T> MakeTreeNode(Args&&... args) {
  const std::shared_ptr<recursion::Holder<T>> holder(
      new recursion::Holder<T>(std::forward<Args>(args)...), recursion::Delete);
  return {holder, &holder->value};
}

}  // namespace bowstring
