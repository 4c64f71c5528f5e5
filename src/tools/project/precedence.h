// A graph of what comes before what, and a stable topological sort of it.
#pragma once

#include <cstddef>
#include <vector>

namespace bowstring {

// For each node, those that come after it.
using Successors = std::vector<std::vector<size_t>>;

// For each node, a number that it shares with just those that are on a cycle with it.
std::vector<size_t> StrongComponents(const Successors& graph);

class Precedence {
 public:
  // The items are the first nodes.
  explicit Precedence(size_t items) : items_(items), required_(items), preferred_(items) {}

  // A node that is no item. Through one, m items precede n others with m + n edges.
  size_t AddJunction();
  // These must form no cycle.
  void Require(size_t before, size_t after) { required_[before].push_back(after); }
  // One of these is given up only if it is on a cycle.
  void Prefer(size_t before, size_t after) { preferred_[before].push_back(after); }

  // The items. Of those that could come next, the lowest does.
  std::vector<size_t> Sort() const;

 private:
  size_t items_;
  Successors required_;
  Successors preferred_;
};

}  // namespace bowstring
