#include "tools/lineage/datasets.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "binder/advice/notes.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "plan/table_source.h"

namespace bowstring::lineage {
namespace {

// Case matters in a path and in a function's arguments.
std::string KeyOfName(const std::string& name) {
  const bool is_exact = name.starts_with('\'') || name.starts_with('[') || name.ends_with(')');
  return is_exact ? name : FoldCase(name);
}

std::string TypeOfColumn(const arrow::Field& field) {
  return field.name() == kUnknownColumns ? "" : LogicalType::Of(field.type()).name();
}

}  // namespace

std::string NameOfTable(const Qualifier& table) { return JoinNameParts(ShortestName(table)); }

std::string NameOfColumn(const arrow::Field& field) {
  return field.name() == kUnknownColumns ? "*" : field.name();
}

Id Datasets::Find(const std::string& name) const {
  const auto found = by_name_.find(KeyOfName(name));
  return found != by_name_.end() ? found->second : kNone;
}

Id Datasets::Create(Dataset dataset) {
  const auto id = static_cast<Id>(states_.size());
  // Nothing can read the result of a query.
  if (dataset.kind != Dataset::Kind::kQuery) {
    Drop(Find(dataset.name));
    by_name_.emplace(KeyOfName(dataset.name), id);
  }
  graph_.datasets.push_back(std::move(dataset));
  states_.emplace_back();
  return id;
}

Id Datasets::FindOrAddSource(Dataset dataset, const arrow::Schema& schema) {
  if (const Id found = Find(dataset.name); found != kNone) return found;
  const Id id = Create(std::move(dataset));
  SetColumns(id, schema);
  Write({id, kRows});
  for (const Id column : ColumnsOf(id)) Write({.dataset = id, .column = column, .is_source = true});
  return id;
}

void Datasets::Rename(Id dataset, const std::string& name) {
  by_name_.erase(KeyOfName(graph_.datasets[dataset].name));
  Drop(Find(name));
  graph_.datasets[dataset].name = name;
  by_name_.emplace(KeyOfName(name), dataset);
  MarkReadersStale(dataset);
}

void Datasets::Drop(Id dataset) {
  if (dataset == kNone || std::exchange(graph_.datasets[dataset].is_dropped, true)) return;
  by_name_.erase(KeyOfName(graph_.datasets[dataset].name));
  MarkReadersStale(dataset);
}

void Datasets::DropIf(const std::function<bool(const std::string&)>& matches) {
  std::vector<Id> dropped;
  for (const auto& [key, dataset] : by_name_) {
    if (matches(graph_.datasets[dataset].name)) dropped.push_back(dataset);
  }
  for (const Id dataset : dropped) Drop(dataset);
}

Id Datasets::FindColumn(Id dataset, const std::string& name, size_t position) const {
  const std::vector<Id>& columns = ColumnsOf(dataset);
  const auto name_of = [&](Id id) -> auto& { return graph_.datasets[dataset].columns[id].name; };
  if (position < columns.size() && name_of(columns[position]) == name) return columns[position];
  auto found = std::ranges::find(columns, name, name_of);
  if (found == columns.end())
    found =
        std::ranges::find_if(columns, [&](Id id) { return EqualsIgnoreCase(name_of(id), name); });
  return found != columns.end() ? *found : kNone;
}

Id Datasets::FindOrAddColumn(Id dataset, const arrow::Field& field, size_t position) {
  if (const Id found = FindColumn(dataset, NameOfColumn(field), position); found != kNone)
    return found;
  const Id column = AddColumn(dataset, field);
  Write({.dataset = dataset, .column = column, .is_source = true});
  return column;
}

Id Datasets::AddColumn(Id dataset, const arrow::Field& field) {
  std::vector<Column>& columns = graph_.datasets[dataset].columns;
  columns.push_back({NameOfColumn(field), TypeOfColumn(field)});
  return states_[dataset].columns.emplace_back(columns.size() - 1);
}

void Datasets::SetColumns(Id dataset, const arrow::Schema& schema, const std::vector<Id>& kept) {
  std::vector<Column>& columns = graph_.datasets[dataset].columns;
  for (const Id column : std::exchange(states_[dataset].columns, {}))
    columns[column].is_dropped = true;
  for (int i = 0; i < schema.num_fields(); ++i) {
    const arrow::Field& field = *schema.field(i);
    if (kept.empty() || kept[i] == kNone) {
      AddColumn(dataset, field);
      continue;
    }
    columns[kept[i]] = {NameOfColumn(field), TypeOfColumn(field), columns[kept[i]].node};
    states_[dataset].columns.push_back(kept[i]);
  }
}

Id Datasets::AddStatement(Statement statement, Id dataset) {
  graph_.statements.push_back(std::move(statement));
  return graph_.datasets[dataset].statements.emplace_back(graph_.statements.size() - 1);
}

Id Datasets::Write(Node node) {
  std::ranges::sort(node.inputs, {}, &Input::node);
  std::vector<Input> inputs;
  for (const Input& input : node.inputs) {
    if (inputs.empty() || inputs.back().node != input.node) inputs.push_back(input);
    inputs.back().kinds |= input.kinds;
  }
  node.inputs.assign(inputs.begin(), inputs.end());
  if (node.statement != kNone && !graph_.statements[node.statement].gap.empty())
    node.gap = node.statement;
  for (const Input& input : inputs) {
    Node& from = graph_.nodes[input.node];
    node.gap = std::min(node.gap, from.gap);
    from.is_read_elsewhere |= from.dataset != node.dataset;
  }
  MarkReadersStale(node.dataset);
  const auto id = static_cast<Id>(graph_.nodes.size());
  Dataset& dataset = graph_.datasets[node.dataset];
  (node.column == kRows ? dataset.rows : dataset.columns[node.column].node) = id;
  graph_.nodes.push_back(std::move(node));
  return id;
}

void Datasets::NoteReader(Id dataset, Id view) {
  if (view != kNone) states_[dataset].readers.push_back(view);
}

void Datasets::MarkStale(Id view) {
  states_[view].is_stale = true;
  MarkReadersStale(view);
}

void Datasets::MarkReadersStale(Id dataset) {
  for (std::vector pending = std::exchange(states_[dataset].readers, {}); !pending.empty();) {
    State& view = states_[pending.back()];
    pending.pop_back();
    view.is_stale = true;
    Extend(&pending, std::exchange(view.readers, {}));
  }
}

}  // namespace bowstring::lineage
