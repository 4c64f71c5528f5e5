#include "tools/project/precedence.h"

#include <cstdint>
#include <queue>
#include <ranges>
#include <utility>

#include "common/collections.h"

namespace bowstring {
namespace {

// Adds the nodes that are first reached from `root`, each after those that it leads to. It keeps
// its own stack, as a chain may be as long as the project.
void PostOrder(const Successors& graph, size_t root, std::vector<bool>* is_seen,
               std::vector<size_t>* nodes) {
  if ((*is_seen)[root]) return;
  (*is_seen)[root] = true;
  for (std::vector<std::pair<size_t, size_t>> path = {{root, 0}}; !path.empty();) {
    auto& [node, edge] = path.back();
    if (edge == graph[node].size()) {
      nodes->push_back(node);
      path.pop_back();
    } else if (const size_t next = graph[node][edge++]; !(*is_seen)[next]) {
      (*is_seen)[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

}  // namespace

// Kosaraju's algorithm.
std::vector<size_t> StrongComponents(const Successors& graph) {
  Successors reversed(graph.size());
  std::vector<bool> is_seen(graph.size());
  std::vector<size_t> finished;
  for (size_t node = 0; node < graph.size(); ++node) {
    for (const size_t next : graph[node]) reversed[next].push_back(node);
    PostOrder(graph, node, &is_seen, &finished);
  }
  is_seen.assign(graph.size(), false);
  std::vector<size_t> components(graph.size());
  for (const size_t root : std::views::reverse(finished)) {
    std::vector<size_t> members;
    PostOrder(reversed, root, &is_seen, &members);
    for (const size_t member : members) components[member] = root;
  }
  return components;
}

size_t Precedence::AddJunction() {
  required_.emplace_back();
  preferred_.emplace_back();
  return required_.size() - 1;
}

// Kahn's algorithm. If no node is free, one goes next that waits only for edges that may be broken.
std::vector<size_t> Precedence::Sort() const {
  const size_t size = required_.size();
  Successors all = required_;
  for (size_t node = 0; node < size; ++node) Extend(&all[node], preferred_[node]);
  const std::vector<size_t> components = StrongComponents(all);
  std::vector<int64_t> firm_waits(size), weak_waits(size);
  const auto count_edges = [&](size_t node, int change) {
    for (const size_t next : required_[node]) firm_waits[next] += change;
    for (const size_t next : preferred_[node])
      (components[node] == components[next] ? weak_waits : firm_waits)[next] += change;
  };
  for (size_t node = 0; node < size; ++node) count_edges(node, 1);

  enum class Turn : uint8_t { kFreeJunction, kFreeItem, kForced };
  using Candidate = std::pair<Turn, size_t>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](size_t node) {
    const Turn free = node < items_ ? Turn::kFreeItem : Turn::kFreeJunction;
    if (firm_waits[node] == 0)
      candidates.emplace(weak_waits[node] > 0 ? Turn::kForced : free, node);
  };
  for (size_t node = 0; node < size; ++node) offer(node);
  std::vector<bool> is_done(size);
  std::vector<size_t> order;
  while (!candidates.empty()) {
    const size_t node = candidates.top().second;
    candidates.pop();
    if (is_done[node]) continue;
    is_done[node] = true;
    if (node < items_) order.push_back(node);
    count_edges(node, -1);
    for (const size_t next : all[node]) offer(next);
  }
  return order;
}

}  // namespace bowstring
