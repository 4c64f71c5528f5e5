// The graph that tracing a plan makes. Its leaves are what the plan reads.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "plan/lineage.h"

namespace bowstring {

class InfluenceGraph {
 public:
  struct Node;

  // A value, or a plan's rows.
  struct Edge {
    // Null for what comes from no column.
    Node* node = nullptr;
    Influence kind = Influence::kIdentity;

    // What is made of it in this way.
    Edge As(Influence outer) const;
    // Just that field, if the plan built this very struct. A function may have moved its fields.
    Edge Field(size_t index) const;

    bool operator==(const Edge&) const = default;
  };

  struct Node {
    std::vector<Edge> inputs;
    // Then `inputs` has an entry for each field.
    bool is_struct = false;
    std::optional<TracedInput> leaf{};
    bool is_makeshift = false;
    // The ways in which the latest search that came here reached it.
    size_t last_search = 0;
    Influences reached = 0;
  };

  Edge Add(Node node) { return {&nodes_.emplace_back(std::move(node))}; }
  Edge Leaf(TracedInput input, bool is_makeshift = false);
  Edge Merge(std::vector<Edge> inputs);
  // The same for two, but a struct keeps its fields apart.
  Edge Attach(Edge value, Edge more);
  // With `replacement` in the place of any leaves that are makeshift.
  Edge ReplaceMakeshifts(Edge start, const TracedInput& replacement);

  std::vector<TracedInput> InputsOf(Edge start, Influences wanted);

 private:
  std::vector<Node*> Leaves(Edge start, Influences wanted);

  std::deque<Node> nodes_;
  size_t searches_ = 0;
};

}  // namespace bowstring
