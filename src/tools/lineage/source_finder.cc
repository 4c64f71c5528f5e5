#include "tools/lineage/source_finder.h"

#include <algorithm>
#include <unordered_set>

#include "common/collections.h"
#include "runtime/cancellation.h"

namespace bowstring::lineage {

// Keeping every node's sources would take quadratic memory for a table with many changes.
bool SourceFinder::IsWorthKeeping(Id id) const {
  return graph_.nodes[id].is_read_elsewhere || graph_.IsLatest(id);
}

void SourceFinder::FindUpstreamOf(Id start) {
  if (known_.contains(start)) return;
  std::vector<Id> wanted = {start};
  std::unordered_set<Id> seen;
  for (std::vector pending = {start}; !pending.empty();) {
    const Node& node = graph_.nodes[pending.back()];
    pending.pop_back();
    for (const auto [input, kinds] : node.inputs) {
      if ((kinds & followed_) == 0 || known_.contains(input) || !seen.insert(input).second)
        continue;
      pending.push_back(input);
      if (IsWorthKeeping(input)) wanted.push_back(input);
    }
  }
  // A node's inputs come before it.
  std::ranges::sort(wanted);
  for (const Id id : wanted) known_.emplace(id, Collect(id));
}

// The only nodes on the way that are not known are earlier ones of the same dataset.
SourceFinder::Sources SourceFinder::Collect(Id start) const {
  CheckCancelled();
  std::vector<Id> found;
  std::vector<Sources> lists;
  std::unordered_set<Id> seen;
  for (std::vector pending = {start}; !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    if (graph_.nodes[id].is_source) found.push_back(id);
    for (const auto [input, kinds] : graph_.nodes[id].inputs) {
      if ((kinds & followed_) == 0) continue;
      if (const auto known = known_.find(input); known != known_.end()) {
        lists.push_back(known->second);
      } else if (seen.insert(input).second) {
        pending.push_back(input);
      }
    }
  }
  std::ranges::sort(lists);
  lists.erase(std::ranges::unique(lists).begin(), lists.end());
  if (found.empty() && lists.size() == 1) return lists[0];
  for (const Sources& list : lists) Extend(&found, *list);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  const auto same = std::ranges::find(lists, found.size(), [](auto& list) { return list->size(); });
  return same != lists.end() ? *same
                             : std::make_shared<const std::vector<Id>>(found.begin(), found.end());
}

std::vector<SourceColumn> SourceFinder::SourcesOf(const std::vector<Id>& nodes) {
  std::vector<SourceColumn> sources;
  for (const Id node : nodes) {
    FindUpstreamOf(node);
    for (const Id source : *known_[node]) sources.push_back(graph_.NameOf(graph_.nodes[source]));
  }
  std::ranges::sort(sources);
  sources.erase(std::ranges::unique(sources).begin(), sources.end());
  return sources;
}

}  // namespace bowstring::lineage
