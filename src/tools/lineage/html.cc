// The page gets the graph's own nodes, so what it lights is exactly what a column depends on.
// page/graph.js reads them.
#include "common/strings.h"
#include "tools/lineage/formats.h"

namespace bowstring::lineage {
namespace {

std::string IdOrNull(Id id) { return id >= kRows ? "null" : Concat(id); }

std::string PageTable(const Graph& graph, const Dataset& dataset) {
  const auto column = [](const Column& own) {
    return Concat("[", JsonString(own.name), ",", JsonString(own.type), ",", own.node, ",",
                  JsonBool(own.is_dropped), "]");
  };
  return Concat(R"({"name":)", JsonString(dataset.name), R"(,"kind":)",
                JsonString(dataset.kind_name()), R"(,"dropped":)", JsonBool(dataset.is_dropped),
                R"(,"gap":)", IdOrNull(graph.GapOf(dataset)), R"(,"statements":)",
                JsonArray(dataset.statements, IdOrNull), R"(,"rows":)", dataset.rows,
                R"(,"columns":)", JsonArray(dataset.columns, column), "}");
}

std::string PageStatement(const Statement& statement) {
  return Concat(R"({"action":)", JsonString(statement.action), R"(,"place":)",
                JsonString(statement.place()), R"(,"gap":)", JsonStringOrNull(statement.gap), "}");
}

std::string PageNodes(const Graph& graph) {
  const std::vector<bool> in_use = graph.NodesInUse();
  return JsonArray(graph.nodes, [&](const Node& node) {
    if (!in_use[&node - graph.nodes.data()]) return std::string("null");
    std::string text =
        Concat("[", node.dataset, ",", IdOrNull(node.column), ",", node.is_source ? 1 : 0);
    for (const Input& input : node.inputs) text += Concat(",", input.node, ",", input.kinds);
    return text + "]";
  });
}

}  // namespace

std::string ToHtml(const Graph& graph) {
  const auto table = [&](const Dataset& dataset) { return PageTable(graph, dataset); };
  const std::string data = Concat(
      R"({"kinds":)", JsonArray(kInfluenceNames, JsonString), R"(,"direct":)", kDirectInfluences,
      R"(,"kept":)", kKept, R"(,"tables":)", JsonArray(graph.datasets, table, "\n"),
      R"(,"statements":)", JsonArray(graph.statements, PageStatement, "\n"), R"(,"nodes":)",
      PageNodes(graph), "}");
  constexpr std::string_view kMark = "@DATA@";
  const std::string_view page = PageTemplate();
  std::string text(page.substr(0, page.find(kMark)));
  // Without a `<`, no name can end the script element that the data is in.
  for (const char c : data) text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return text.append(page.substr(page.find(kMark) + kMark.size()));
}

}  // namespace bowstring::lineage
