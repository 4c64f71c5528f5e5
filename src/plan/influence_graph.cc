#include "plan/influence_graph.h"

#include <algorithm>
#include <utility>

#include "common/collections.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

bool IsDirect(Influence kind) { return (BitOf(kind) & kDirectInfluences) != 0; }

bool IsBuiltStruct(InfluenceGraph::Edge edge) {
  return edge.node != nullptr && edge.node->is_struct && edge.kind == Influence::kIdentity;
}

}  // namespace

// Of two indirect ways, the one nearer to the column counts: a join key in a subquery of WHERE is a
// join key. But a CASE in WHERE only filters.
InfluenceGraph::Edge InfluenceGraph::Edge::As(Influence outer) const {
  if (IsDirect(outer)) return {node, IsDirect(kind) ? std::max(outer, kind) : kind};
  return {node, IsDirect(kind) || kind == Influence::kConditional ? outer : kind};
}

InfluenceGraph::Edge InfluenceGraph::Edge::Field(size_t index) const {
  return IsBuiltStruct(*this) ? node->inputs[index] : As(Influence::kTransformation);
}

InfluenceGraph::Edge InfluenceGraph::Leaf(TracedInput input, bool is_makeshift) {
  return Add({.leaf = std::move(input), .is_makeshift = is_makeshift});
}

InfluenceGraph::Edge InfluenceGraph::Merge(std::vector<Edge> inputs) {
  std::erase_if(inputs, [](Edge input) { return input.node == nullptr; });
  if (inputs.empty()) return {};
  const bool is_one = std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
  return is_one ? inputs[0] : Add({std::move(inputs)});
}

InfluenceGraph::Edge InfluenceGraph::Attach(Edge value, Edge more) {
  CheckStackDepth();
  if (!IsBuiltStruct(value)) return Merge({value, more});
  return Add({Map(value.node->inputs, [&](Edge field) { return Attach(field, more); }), true});
}

InfluenceGraph::Edge InfluenceGraph::ReplaceMakeshifts(Edge start, const TracedInput& replacement) {
  std::vector<Node*> leaves = Leaves(start, kAnyInfluence);
  Influences replaced = 0;
  for (const Node* leaf : leaves) replaced |= leaf->is_makeshift ? leaf->reached : 0;
  if (replaced == 0) return start;
  std::erase_if(leaves, std::mem_fn(&Node::is_makeshift));
  std::vector<Edge> inputs;
  for (Node* leaf : leaves) {
    for (size_t i = 0; i < kInfluenceNames.size(); ++i) {
      const auto kind = static_cast<Influence>(i);
      if ((leaf->reached & BitOf(kind)) != 0) inputs.push_back({leaf, kind});
    }
  }
  const bool is_direct = (replaced & kDirectInfluences) != 0;
  inputs.push_back(Leaf(replacement).As(is_direct ? Influence::kIdentity : Influence::kFilter));
  return Merge(std::move(inputs));
}

std::vector<TracedInput> InfluenceGraph::InputsOf(Edge start, Influences wanted) {
  return Map(Leaves(start, wanted), [](const Node* node) {
    TracedInput input = *node->leaf;
    input.kinds = node->reached;
    return input;
  });
}

std::vector<InfluenceGraph::Node*> InfluenceGraph::Leaves(Edge start, Influences wanted) {
  CheckStackDepth();
  ++searches_;
  std::vector<Node*> leaves;
  for (std::vector pending = {start}; !pending.empty();) {
    Edge edge = pending.back();
    pending.pop_back();
    Node* const node = edge.node;
    if (node == nullptr) continue;
    if (node->is_struct) edge = edge.As(Influence::kTransformation);
    if ((BitOf(edge.kind) & wanted) == 0) continue;
    if (std::exchange(node->last_search, searches_) != searches_) {
      node->reached = 0;
      if (node->leaf) leaves.push_back(node);
    }
    if ((node->reached & BitOf(edge.kind)) != 0) continue;
    node->reached |= BitOf(edge.kind);
    for (const Edge input : node->inputs) pending.push_back(input.As(edge.kind));
  }
  return leaves;
}

}  // namespace bowstring
