// Statements that change a table that exists: INSERT, COPY FROM, UPDATE, DELETE, MERGE and ALTER.
#include <algorithm>
#include <array>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"
#include "plan/table_rules.h"
#include "tools/lineage/effects.h"

namespace bowstring::lineage {
namespace {

std::string_view ActionOf(const ChangePlan& change) {
  const bool updates = !change.updated.empty();
  if (std::ranges::count(std::array{change.inserts, updates, change.deletes}, true) > 1)
    return "merge";
  if (change.inserts) return "insert";
  return updates ? "update" : "delete";
}

// The inputs of each of `change.columns`.
std::vector<std::vector<Input>> WrittenInputs(const ChangePlan& change, PlanReader* reader) {
  return Map(std::span(change.rows.names.fields()).first(change.columns.size()),
             [&](const SQLField& field) { return reader->InputsOf(field); });
}

// The place of a table's column among those.
size_t WrittenAt(const ChangePlan& change, int column) {
  return std::ranges::lower_bound(change.columns, column) - change.columns.begin();
}

// ON CONFLICT DO NOTHING leaves rows out by their keys, which its plan does not show.
std::vector<Input> SkippingKeys(const BoundChange& statement,
                                const std::vector<std::vector<Input>>& written) {
  const ChangePlan& change = statement.change;
  std::vector<Input> inputs;
  for (const size_t key : change.skipping_keys) {
    for (const int column : statement.table->rules().keys[key].columns)
      Extend(&inputs, written[WrittenAt(change, column)]);
  }
  for (Input& input : inputs) input.kinds = BitOf(Influence::kFilter);
  return inputs;
}

}  // namespace

void Effects::Empty(Id dataset, Id statement) {
  datasets_.Write({dataset, kRows, statement});
  for (const Id column : datasets_.ColumnsOf(dataset))
    declared_.insert(datasets_.Write({dataset, column, statement, {}, true}));
}

void Effects::AddRowInputs(Id dataset, Id statement, std::vector<Input> inputs) {
  const Id before = datasets_[dataset].rows;
  if (before != kNone && inputs.empty() && record_.gap.empty()) return;
  if (before != kNone) inputs.push_back({before, kKept});
  datasets_.Write({dataset, kRows, statement, std::move(inputs)});
}

// `node` has the inputs of the new values. Those of the old ones are added here.
void Effects::WriteColumn(Node node, bool is_inserted, bool reads_others) {
  const Graph& graph = datasets_.graph();
  const Id before = datasets_[node.dataset].columns[node.column].node;
  node.is_made =
      (is_inserted && reads_others) || std::ranges::any_of(node.inputs, [&](Input input) {
        const Node& from = graph.nodes[input.node];
        return (input.kinds & kDirectInfluences) != 0 && from.column != kRows &&
               (from.dataset != node.dataset || from.column != node.column);
      });
  const bool was_empty = before == kNone || (is_inserted && declared_.contains(before)) ||
                         (!is_inserted && added_.contains(before));
  if (before != kNone && !node.is_made && node.inputs.empty()) {
    // Constants add no source, but the column has values of its own now.
    if (is_inserted) declared_.erase(before);
    added_.erase(before);
    return;
  }
  node.is_source = before == kNone && !node.is_made;
  if (before != kNone && (!was_empty || !node.is_made)) {
    node.inputs.push_back({before, kKept});
    node.is_made |= graph.nodes[before].is_made;
  }
  datasets_.Write(std::move(node));
}

void Effects::Do(const BoundChange& statement) {
  const ChangePlan& change = statement.change;
  const arrow::Schema& schema = *statement.table->schema();
  const Id table =
      datasets_.FindOrAddSource({Dataset::Kind::kTable, NameOfTable(change.target)}, schema);
  if (change.deletes_all) return Empty(table, Begin(table, "delete"));

  PlanReader reader(&scans_, change.clause);
  std::vector<Input> rows = reader.Trace(change.rows.plan);
  std::vector<std::vector<Input>> written = WrittenInputs(change, &reader);
  Extend(&rows, SkippingKeys(statement, written));
  std::erase_if(rows, [&](Input input) { return input.node == datasets_[table].rows; });
  const auto is_other = [&](Input in) { return datasets_.graph().nodes[in.node].dataset != table; };
  bool reads_others = std::ranges::any_of(rows, is_other);
  for (const auto& inputs : written) reads_others |= std::ranges::any_of(inputs, is_other);

  const Id id = Begin(table, ActionOf(change));
  // What chooses the rows to update bears only on the columns that are set.
  const bool changes_rows = change.inserts || change.deletes;
  for (size_t i = 0; i < written.size(); ++i) {
    const int position = change.columns[i];
    if (!change.inserts && !std::ranges::binary_search(change.updated, position)) continue;
    if (!changes_rows) Extend(&written[i], rows);
    const Id column = datasets_.FindOrAddColumn(table, *schema.field(position), position);
    WriteColumn({table, column, id, std::move(written[i])}, change.inserts, reads_others);
  }
  AddRowInputs(table, id, changes_rows ? std::move(rows) : std::vector<Input>());
}

void Effects::Do(const BoundAlter& alter) {
  const arrow::Schema& before = *alter.table->schema();
  const Id table =
      datasets_.FindOrAddSource({Dataset::Kind::kTable, NameOfTable(alter.name)}, before);
  const auto computed = std::ranges::find(alter.sources, -1);
  const auto position = static_cast<int>(computed - alter.sources.begin());
  std::vector<Input> inputs;
  if (computed != alter.sources.end() && alter.rows) {
    PlanReader reader(&scans_);
    reader.Trace(alter.rows->rows.plan);
    inputs = WrittenInputs(*alter.rows, &reader)[WrittenAt(*alter.rows, position)];
  }
  // A column whose type is changed stays the same column.
  const std::vector<Id> kept = Map(alter.sources, [&](int source) {
    const int old = source >= 0 ? source : position;
    return old < before.num_fields() ? datasets_.FindOrAddColumn(table, *before.field(old), old)
                                     : kNone;
  });
  datasets_.SetColumns(table, *alter.schema, kept);
  const Id statement = Begin(table, "alter");
  if (computed != alter.sources.end())
    ComputeColumn({table, datasets_.ColumnsOf(table)[position], statement, std::move(inputs)});
}

void Effects::ComputeColumn(Node node) {
  const std::vector<Column>& columns = datasets_[node.dataset].columns;
  const auto is_made = [&](const Column& column) {
    return column.node != kNone && datasets_.graph().nodes[column.node].is_made;
  };
  const Id before = columns[node.column].node;
  // A new column is a source only in a table that is one.
  node.is_made =
      before != kNone ? is_made(columns[node.column]) : std::ranges::any_of(columns, is_made);
  node.is_made |= std::ranges::any_of(node.inputs, [&](Input in) { return in.node != before; });
  node.is_source = !node.is_made && node.inputs.empty();
  const bool is_blank = before == kNone && node.inputs.empty();
  const Id id = datasets_.Write(std::move(node));
  if (is_blank) added_.insert(id);
  if (is_blank || declared_.contains(before)) declared_.insert(id);
}

}  // namespace bowstring::lineage
