// The ultimate sources of nodes.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "tools/lineage/graph.h"

namespace bowstring::lineage {

// It remembers the sources of the nodes that datasets take from each other, so asking for every
// column follows each statement once. It visits only what is upstream of what it is asked for.
class SourceFinder {
 public:
  SourceFinder(const Graph& graph, bool follows_indirect)
      : graph_(graph), followed_(kKept | (follows_indirect ? kAnyInfluence : kDirectInfluences)) {}

  // Of all of them, sorted and each once.
  std::vector<SourceColumn> SourcesOf(const std::vector<Id>& nodes);

 private:
  // Ascending. Nodes with the same sources as an input share its list.
  using Sources = std::shared_ptr<const std::vector<Id>>;

  bool IsWorthKeeping(Id id) const;
  void FindUpstreamOf(Id start);
  Sources Collect(Id start) const;

  const Graph& graph_;
  Influences followed_;
  std::unordered_map<Id, Sources> known_;
};

}  // namespace bowstring::lineage
