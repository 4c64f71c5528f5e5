// A box for each dataset, with a node for each column and one for its rows if anything chooses
// them.
#include <map>
#include <set>

#include "common/strings.h"
#include "plan/graphviz.h"
#include "tools/lineage/formats.h"

namespace bowstring::lineage {
namespace {

std::string DotNode(Id dataset, Id column) {
  return Concat("t", dataset, column == kRows ? "rows" : Concat("c", column));
}

class DotWriter {
 public:
  explicit DotWriter(const Graph& graph) : graph_(graph), has_rows_(graph.datasets.size()) {}

  std::string Write() {
    const std::vector<DatasetInputs> inputs = InputsByDataset(graph_);
    for (Id id = 0; id < inputs.size(); ++id) Connect(id, inputs[id]);
    std::string text =
        Concat("digraph lineage {\n  rankdir=LR;\n  ranksep=1;\n  nodesep=0.1;\n", kDotStyle);
    for (Id id = 0; id < inputs.size(); ++id) text += Box(id);
    return text + edges_ + "}\n";
  }

 private:
  void Connect(Id dataset, const DatasetInputs& inputs) {
    std::set<Id> connected = {dataset};
    const auto connect = [&](Id column, const std::vector<Edge>& edges) {
      std::map<std::pair<Id, Id>, Influences> united;
      for (const Edge& edge : edges) united[{edge.dataset, edge.column}] |= edge.kinds;
      for (const auto& [from, kinds] : united) {
        connected.insert(from.first);
        AddEdge(from.first, from.second, DotNode(dataset, column), kinds);
      }
    };
    for (Id column = 0; column < inputs.columns.size(); ++column)
      connect(column, inputs.columns[column]);
    connect(kRows, inputs.rows);
    if (!inputs.rows.empty()) has_rows_[dataset] = true;
    // As by count(*).
    for (const Id read : inputs.reads) {
      if (connected.contains(read)) continue;
      has_rows_[read] = has_rows_[dataset] = true;
      AddEdge(read, kRows, DotNode(dataset, kRows), 0);
    }
  }

  void AddEdge(Id dataset, Id column, const std::string& to, Influences kinds) {
    edges_ += Concat("  ", DotNode(dataset, column), " -> ", to);
    if ((kinds & kDirectInfluences) == 0) {
      edges_ += Concat(
          " [style=dashed, color=darkorange, fontcolor=darkorange3, fontname=Helvetica, "
          "fontsize=10, ",
          DotLabel(JoinTexts(KindNames(kinds))), "]");
    }
    edges_ += ";\n";
  }

  std::string Box(Id id) const {
    const Dataset& dataset = graph_.datasets[id];
    std::string nodes;
    if (has_rows_[id] || dataset.columns.empty())
      nodes =
          Concat("    ", DotNode(id, kRows), " [label=\"rows\", shape=ellipse, style=dashed];\n");
    for (Id i = 0; i < dataset.columns.size(); ++i) {
      const Column& column = dataset.columns[i];
      const char* fill = graph_.nodes[column.node].is_made ? ", fillcolor=cornsilk" : "";
      nodes += Concat("    ", DotNode(id, i), " [", DotLabel(column.name),
                      column.is_dropped ? ", fillcolor=gray90" : fill, "];\n");
    }
    const std::string title = Concat(dataset.name, dataset.is_dropped ? " (dropped)" : "",
                                     graph_.GapOf(dataset) != kNone ? " (incomplete)" : "");
    return DotCluster(Concat(id), title, nodes);
  }

  const Graph& graph_;
  std::vector<bool> has_rows_;
  std::string edges_;
};

}  // namespace

std::string ToDot(const Graph& graph) { return DotWriter(graph).Write(); }

}  // namespace bowstring::lineage
