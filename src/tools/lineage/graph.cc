#include "tools/lineage/graph.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "common/strings.h"

namespace bowstring::lineage {
namespace {

void SortAndUnite(std::vector<Edge>* edges) {
  const auto key = [](const Edge& e) { return std::tuple(e.dataset, e.column, e.statement); };
  std::ranges::sort(*edges, {}, key);
  std::vector<Edge> united;
  for (const Edge& edge : *edges) {
    if (united.empty() || key(united.back()) != key(edge)) united.push_back(edge);
    united.back().kinds |= edge.kinds;
  }
  *edges = std::move(united);
}

}  // namespace

std::string_view Dataset::kind_name() const {
  constexpr std::array<std::string_view, 4> kNames = {"table", "view", "file", "query"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Statement::place() const { return Concat(file, file.empty() ? "line " : ":", line); }

bool Graph::IsLatest(Id node) const {
  const Id column = nodes[node].column;
  const Dataset& dataset = datasets[nodes[node].dataset];
  return node == (column == kRows ? dataset.rows : dataset.columns[column].node);
}

SourceColumn Graph::NameOf(const Node& node) const {
  const Dataset& dataset = datasets[node.dataset];
  return {dataset.name, dataset.columns[node.column].name};
}

Id Graph::GapOf(const Dataset& dataset) const {
  Id gap = nodes[dataset.rows].gap;
  for (const Column& column : dataset.columns) {
    if (!column.is_dropped) gap = std::min(gap, nodes[column.node].gap);
  }
  return gap;
}

std::vector<bool> Graph::NodesInUse() const {
  std::vector<bool> in_use(nodes.size());
  for (auto id = static_cast<Id>(nodes.size()); id-- > 0;) {
    const Node& node = nodes[id];
    if (!in_use[id] && datasets[node.dataset].kind == Dataset::Kind::kView && !IsLatest(id))
      continue;
    in_use[id] = true;
    for (const Input& input : node.inputs) in_use[input.node] = true;
  }
  return in_use;
}

std::vector<DatasetInputs> InputsByDataset(const Graph& graph) {
  std::vector<DatasetInputs> all(graph.datasets.size());
  for (size_t i = 0; i < all.size(); ++i) all[i].columns.resize(graph.datasets[i].columns.size());
  const std::vector<bool> in_use = graph.NodesInUse();
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    DatasetInputs& own = all[node.dataset];
    for (const auto [input, kinds] : node.inputs) {
      if (!in_use[id] || kinds == kKept) continue;
      const Node& from = graph.nodes[input];
      own.reads.push_back(from.dataset);
      if (from.column == kRows) continue;
      (node.column == kRows ? own.rows : own.columns[node.column])
          .push_back({from.dataset, from.column, node.statement,
                      static_cast<Influences>(kinds & kAnyInfluence)});
    }
  }
  for (DatasetInputs& own : all) {
    for (std::vector<Edge>& edges : own.columns) SortAndUnite(&edges);
    SortAndUnite(&own.rows);
    std::ranges::sort(own.reads);
    own.reads.erase(std::ranges::unique(own.reads).begin(), own.reads.end());
  }
  return all;
}

std::vector<std::string> KindNames(Influences kinds) {
  std::vector<std::string> names;
  for (size_t i = 0; i < kInfluenceNames.size(); ++i) {
    if ((kinds & BitOf(static_cast<Influence>(i))) != 0) names.emplace_back(kInfluenceNames[i]);
  }
  return names;
}

}  // namespace bowstring::lineage
