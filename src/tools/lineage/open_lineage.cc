// Nothing has run, so the events are OpenLineage's JobEvents, which describe a job without a run.
// A later facet replaces an earlier one, so all that writes one name is one job.
#include <chrono>
#include <map>
#include <set>

#include <fmt/chrono.h>

#include "bowstring/version.h"
#include "common/strings.h"
#include "io/paths.h"
#include "tools/lineage/formats.h"

namespace bowstring::lineage {
namespace {

constexpr const char* kSpec = "https://openlineage.io/spec/";
constexpr const char* kOwnNamespace = "bowstring";

// Its namespace and name, as two members of an object, by OpenLineage's naming conventions.
std::string IdentityOf(const Dataset& dataset) {
  std::string space = dataset.kind == Dataset::Kind::kQuery ? "inmemory://" : kOwnNamespace;
  std::string name = dataset.name;
  if (IsUrl(dataset.path)) {
    const std::string url = WithoutQuery(dataset.path);
    space = url.substr(0, url.find('/', url.find("://") + 3));
    name = url.size() > space.size() + 1 ? url.substr(space.size() + 1) : "/";
  } else if (!dataset.path.empty()) {
    space = "file";
    name = dataset.path;
  }
  return Concat(R"("namespace": )", JsonString(space), R"(, "name": )", JsonString(name));
}

class EventWriter {
 public:
  explicit EventWriter(const Graph& graph)
      : graph_(graph),
        inputs_(InputsByDataset(graph)),
        identities_(Map(graph.datasets, IdentityOf)) {
    for (Id id = 0; id < identities_.size(); ++id) named_[identities_[id]].push_back(id);
  }

  std::string Write() const {
    std::vector<const std::vector<Id>*> jobs;
    for (Id id = 0; id < identities_.size(); ++id) {
      const std::vector<Id>& same = named_.at(identities_[id]);
      const auto is_written = [&](Id own) {
        return !inputs_[own].reads.empty() || !graph_.datasets[own].statements.empty();
      };
      if (id == same.back() && std::ranges::any_of(same, is_written)) jobs.push_back(&same);
    }
    return JsonArray(jobs, [&](const auto* job) { return Event(*job); }, "\n") + "\n";
  }

 private:
  // By the members that name each.
  using InputFields = std::map<std::string, Influences>;

  std::string Event(const std::vector<Id>& datasets) const {
    const Id latest = datasets.back();
    std::set<std::string> reads;
    for (const Id id : datasets) {
      for (const Id read : inputs_[id].reads) reads.insert(identities_[read]);
    }
    return Concat(R"({"eventTime": )", time_, R"(, "producer": )", producer_, R"(, "schemaURL": ")",
                  kSpec, R"(2-0-2/OpenLineage.json#/$defs/JobEvent", "job": {"namespace": ")",
                  kOwnNamespace, R"(", "name": )", JsonString(graph_.datasets[latest].name),
                  R"(, "facets": {"documentation": )", Documentation(datasets), R"(}}, "inputs": )",
                  JsonArray(reads, [](const std::string& read) { return "{" + read + "}"; }),
                  R"(, "outputs": [{)", identities_[latest], R"(, "facets": {"schema": )",
                  Schema(graph_.datasets[latest]), R"(, "columnLineage": )", Lineage(datasets),
                  "}}]}");
  }

  std::string Facet(const char* version, const char* name, const std::string& members) const {
    return Concat(R"({"_producer": )", producer_, R"(, "_schemaURL": ")", kSpec, "facets/", version,
                  "/", name, ".json#/$defs/", name, R"(", )", members, "}");
  }

  std::string Documentation(const std::vector<Id>& datasets) const {
    std::vector<std::string> lines;
    for (const Id id : datasets) {
      for (const Id own : graph_.datasets[id].statements) {
        const Statement& statement = graph_.statements[own];
        lines.push_back(Concat(statement.action, " at ", statement.place(),
                               statement.gap.empty() ? "" : ", incomplete: ", statement.gap));
      }
    }
    return Facet("1-0-1", "DocumentationJobFacet",
                 R"("description": )" + JsonString(JoinTexts(lines, "\n")));
  }

  std::string Schema(const Dataset& dataset) const {
    std::vector<Column> columns = dataset.columns;
    std::erase_if(columns, std::mem_fn(&Column::is_dropped));
    const auto field = [](const Column& column) {
      return Concat(R"({"name": )", JsonString(column.name), R"(, "type": )",
                    JsonString(column.type), "}");
    };
    return Facet("1-1-1", "SchemaDatasetFacet", R"("fields": )" + JsonArray(columns, field));
  }

  std::string Lineage(const std::vector<Id>& datasets) const {
    std::map<std::string, InputFields> fields;
    InputFields rows;
    for (const Id id : datasets) {
      const std::vector<Column>& columns = graph_.datasets[id].columns;
      for (size_t i = 0; i < columns.size(); ++i) {
        const std::vector<Edge>& edges = inputs_[id].columns[i];
        if (!edges.empty() || (id == datasets.back() && !columns[i].is_dropped))
          Add(edges, &fields[JsonString(columns[i].name)]);
      }
      Add(inputs_[id].rows, &rows);
    }
    const auto field = [](const auto& entry) {
      return Concat(entry.first, R"(: {"inputFields": )", Inputs(entry.second), "}");
    };
    return Facet(
        "1-2-0", "ColumnLineageDatasetFacet",
        Concat(R"("fields": {)", JoinTexts(Map(fields, field)), R"(}, "dataset": )", Inputs(rows)));
  }

  void Add(const std::vector<Edge>& edges, InputFields* fields) const {
    for (const Edge& edge : edges) {
      const std::string& column = graph_.datasets[edge.dataset].columns[edge.column].name;
      (*fields)[Concat(identities_[edge.dataset], R"(, "field": )", JsonString(column))] |=
          edge.kinds;
    }
  }

  static std::string Inputs(const InputFields& fields) {
    return JsonArray(fields, [](const auto& field) {
      std::vector<std::string> all;
      for (const auto& [type, kinds] :
           {std::pair("DIRECT", kDirectInfluences), std::pair("INDIRECT", kIndirectInfluences)}) {
        for (const std::string& kind : KindNames(field.second & kinds))
          all.push_back(
              Concat(R"({"type": ")", type, R"(", "subtype": ")", AsciiUpper(kind), R"("})"));
      }
      return Concat("{", field.first, R"(, "transformations": [)", JoinTexts(all), "]}");
    });
  }

  const Graph& graph_;
  std::vector<DatasetInputs> inputs_;
  std::vector<std::string> identities_;
  // A table that is replaced has the name of its successor.
  std::map<std::string, std::vector<Id>> named_;
  std::string producer_ = JsonString(Concat("urn:bowstring:", Version()));
  std::string time_ = fmt::format(
      "\"{:%FT%TZ}\"",
      fmt::gmtime(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())));
};

}  // namespace

std::string ToOpenLineage(const Graph& graph) { return EventWriter(graph).Write(); }

}  // namespace bowstring::lineage
