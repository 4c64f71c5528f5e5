#include "sql/printer/names.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "runtime/recursion.h"

namespace bowstring::printer {
namespace {

void CollectSources(const From& from, std::vector<const Source*>* sources) {
  CheckStackDepth();
  sources->push_back(&from.first);
  for (const Join& join : from.joins) CollectSources(join.right, sources);
}

// Who gets a name that several wish for: the lowest.
int Claim(const Source* source) {
  if (source->is_users_alias) return 0;
  return std::holds_alternative<BlockPtr>(source->content) || source->name.empty() ? 2 : 1;
}

}  // namespace

std::string FreeName(const std::string& wish, const NameSet& taken) {
  std::string name = wish;
  for (int suffix = 2; taken.contains(FoldCase(name)); ++suffix) name = Concat(wish, "_", suffix);
  return name;
}

void Names::Enter(const QueryBlock& block) {
  auto& scope = scopes_.emplace_back();
  std::vector<const Source*> sources;
  if (block.from) CollectSources(*block.from, &sources);
  std::ranges::stable_sort(sources, {}, Claim);
  NameSet taken = kept_;
  for (const Source* source : sources) {
    const std::string name = FreeName(source->name.empty() ? "sub" : source->name, taken);
    taken.insert(FoldCase(name));
    scope.emplace(source, Relation{name, sources.size() > 1, scopes_.size()});
  }
}

std::vector<std::string> Names::ColumnNames(const std::vector<SQLField>& fields) const {
  NameSet taken = kept_;
  for (const SQLField& field : fields) taken.insert(FoldCase(field.name()));
  // Within one relation, exact spelling tells `val` from `Val`.
  std::unordered_set<std::string> given;
  std::unordered_map<std::string, int> suffixes;
  return Map(fields, [&](const SQLField& field) {
    // `t.x` would be a field of a struct named t, before it is a column of an outer t.
    const bool hides = field.logical_type().physical() == PhysicalType::kStruct &&
                       kept_.contains(FoldCase(field.name()));
    if (!field.name().empty() && !hides && given.insert(field.name()).second) return field.name();
    const std::string base = field.name().empty() ? "col" : field.name();
    int& suffix = suffixes.emplace(base, field.name().empty() ? 0 : 1).first->second;
    std::string name;
    do name = Concat(base, "_", ++suffix);
    while (taken.contains(FoldCase(name)));
    taken.insert(FoldCase(name));
    return name;
  });
}

void Names::Define(const Source& source, const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i)
    columns_[source.fields[i].id()] = {&scopes_.back().at(&source), names[i]};
}

void Names::Keep(const ColumnSet& columns) {
  for (const ColumnId id : columns) kept_.insert(FoldCase(columns_.at(id).relation->name));
}

Name Names::NameOf(ColumnId id, bool must_qualify) {
  const Column& column = columns_.at(id);
  if (!must_qualify && column.relation->scope == scopes_.size() && scopes_.back().size() == 1)
    return {{column.name}};
  column.relation->is_used = true;
  return {{column.relation->name}, {column.name}};
}

bool Names::HasRelationNamed(const std::string& name) const {
  return std::ranges::any_of(scopes_, [&](const auto& scope) {
    return std::ranges::any_of(
        scope, [&](const auto& entry) { return EqualsIgnoreCase(entry.second.name, name); });
  });
}

}  // namespace bowstring::printer
