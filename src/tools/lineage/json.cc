#include <algorithm>
#include <ranges>

#include "common/strings.h"
#include "statements/lineage.h"
#include "tools/lineage/formats.h"
#include "tools/lineage/source_finder.h"

namespace bowstring::lineage {
namespace {

class JsonWriter {
 public:
  explicit JsonWriter(const Graph& graph)
      : graph_(graph), inputs_(InputsByDataset(graph)), finder_(graph, false) {}

  std::string Write() {
    const auto table = [&](size_t id) { return Table(id); };
    return Concat(R"({"tables": )",
                  JsonArray(std::views::iota(size_t{0}, inputs_.size()), table, "\n "), "}\n");
  }

 private:
  std::string Table(size_t id) {
    const Dataset& dataset = graph_.datasets[id];
    const auto statement = [&](Id own) { return StatementOf(graph_.statements[own]); };
    const auto column = [&](size_t i) {
      return ColumnOf(dataset.columns[i], inputs_[id].columns[i]);
    };
    return Concat(R"({"id": )", id, R"(, "name": )", JsonString(dataset.name), R"(, "kind": )",
                  JsonString(dataset.kind_name()), R"(, "dropped": )", JsonBool(dataset.is_dropped),
                  R"(, "complete": )", JsonBool(graph_.GapOf(dataset) == kNone), R"(, "reads": )",
                  JsonArray(inputs_[id].reads, [](Id read) { return Concat(read); }),
                  ",\n  \"statements\": ", JsonArray(dataset.statements, statement, "\n   "),
                  ",\n  \"indirect\": ", Inputs(inputs_[id].rows, kIndirectInfluences, "\n   "),
                  ",\n  \"columns\": ",
                  JsonArray(std::views::iota(size_t{0}, dataset.columns.size()), column, "\n   "),
                  "}");
  }

  static std::string Place(const Statement* statement) {
    if (statement == nullptr) return R"("file": null, "line": null)";
    return Concat(R"("file": )", JsonStringOrNull(statement->file), R"(, "line": )",
                  statement->line);
  }

  static std::string StatementOf(const Statement& statement) {
    return Concat(R"({"action": )", JsonString(statement.action), ", ", Place(&statement),
                  R"(, "incomplete": )", JsonStringOrNull(statement.gap), "}");
  }

  std::string ColumnOf(const Column& column, const std::vector<Edge>& edges) {
    const std::string start = edges.empty() ? " " : "\n    ";
    return Concat(R"({"name": )", JsonString(column.name), R"(, "type": )",
                  JsonStringOrNull(column.type), R"(, "dropped": )", JsonBool(column.is_dropped),
                  R"(, "sources": )",
                  JsonArray(SourceTexts(finder_.SourcesOf({column.node})), JsonString), ",", start,
                  R"("direct": )", Inputs(edges, kDirectInfluences, "\n     "), ",", start,
                  R"("indirect": )", Inputs(edges, kIndirectInfluences, "\n     "), "}");
  }

  std::string Inputs(std::vector<Edge> edges, Influences wanted, const std::string& indent) const {
    std::erase_if(edges, [&](const Edge& edge) { return (edge.kinds & wanted) == 0; });
    const auto input = [&](const Edge& edge) {
      const Dataset& from = graph_.datasets[edge.dataset];
      const Statement* statement =
          edge.statement != kNone ? &graph_.statements[edge.statement] : nullptr;
      return Concat(R"({"table": )", JsonString(from.name), R"(, "table_id": )", edge.dataset,
                    R"(, "column": )", JsonString(from.columns[edge.column].name), R"(, "kinds": )",
                    JsonArray(KindNames(edge.kinds & wanted), JsonString), ", ", Place(statement),
                    "}");
    };
    return JsonArray(edges, input, indent);
  }

  const Graph& graph_;
  std::vector<DatasetInputs> inputs_;
  SourceFinder finder_;
};

}  // namespace

std::string ToJson(const Graph& graph) { return JsonWriter(graph).Write(); }

}  // namespace bowstring::lineage
