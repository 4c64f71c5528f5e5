#include "plan/graphviz.h"

#include <map>

#include "bowstring/format.h"
#include "common/error.h"
#include "plan/plan_printer.h"

namespace bowstring {

// Graphviz reads backslashes and entities in a label. A long one is folded at spaces.
std::string DotLabel(std::string_view text) {
  constexpr size_t kWidth = 48;
  // Graphviz refuses a longer line.
  constexpr size_t kWidest = 200;
  std::string label = "label=\"";
  size_t width = 0;
  for (const char c : Harmless(text)) {
    const bool starts_character = (c & 0xC0) != 0x80;
    if (starts_character && ++width > (c == ' ' ? kWidth : kWidest)) {
      label += "\\n\" + \"";
      width = 0;
    }
    if (c == '"' || c == '\\') label += '\\';
    label += c;
    if (c == '&') label += "amp;";
  }
  return label + '"';
}

std::string DotCluster(std::string_view id, std::string_view title, const std::string& nodes) {
  return Concat("  subgraph cluster_", id, " {\n    ", DotLabel(title), ";\n", nodes, "  }\n");
}

std::string DrawPlan(const PlanPtr& root) {
  std::string text = Concat("digraph plan {\n  rankdir=BT;\n", kDotStyle);
  std::vector<size_t> ancestors;
  size_t id = 0;
  for (const PlanLine& line : PlanLines(root)) {
    ancestors.resize(line.depth);
    text += Concat("  n", ++id, " [", DotLabel(line.text), "];\n");
    if (!ancestors.empty()) text += Concat("  n", id, " -> n", ancestors.back(), ";\n");
    ancestors.push_back(id);
  }
  return text + "}\n";
}

std::string DrawLineage(const std::vector<ColumnLineage>& lineage) {
  std::map<SourceColumn, size_t> ids;
  std::map<std::string, std::string> tables;
  std::string outputs, edges;
  for (size_t i = 0; i < lineage.size(); ++i) {
    outputs += Concat("    r", i, " [", DotLabel(lineage[i].name), ", fillcolor=cornsilk];\n");
    for (const SourceColumn& source : lineage[i].sources) {
      const auto [entry, is_new] = ids.emplace(source, ids.size());
      if (is_new)
        tables[source.table] +=
            Concat("    s", entry->second, " [", DotLabel(source.column), "];\n");
      edges += Concat("  s", entry->second, " -> r", i, ";\n");
    }
  }
  std::string text = Concat("digraph lineage {\n  rankdir=LR;\n  ranksep=1;\n", kDotStyle);
  size_t number = 0;
  for (const auto& [table, nodes] : tables) text += DotCluster(Concat(++number), table, nodes);
  return text + DotCluster("result", "result", outputs) + edges + "}\n";
}

}  // namespace bowstring
