#include "api/directory.h"

#include "common/collections.h"

namespace bowstring {
namespace {

constexpr const char* kDefaultCatalog = "bowstring";
constexpr const char* kDefaultSchema = "public";

Status AlreadyExists(std::string_view kind, NameParts name, Span span) {
  return Error(ErrorCode::kAlreadyExists, kind, " ", JoinNameParts(name), " already exists")
      .At(span)
      .ToStatus();
}

Status UnknownSchema(NameParts name) {
  return Error(ErrorCode::kUnknownSchema, "no schema or catalog is named ", JoinNameParts(name))
      .At(SpanOf(name))
      .ToStatus();
}

}  // namespace

Directory::Directory() {
  for (const Qualifier& name :
       {Qualifier{kDefaultCatalog}, Qualifier{kDefaultCatalog, kDefaultSchema}})
    namespaces_.emplace(KeyOf(name), name);
}

Directory::Key Directory::KeyOf(const Qualifier& name) {
  return {FoldCase(name.catalog), FoldCase(name.schema), FoldCase(name.table)};
}

// One part is a schema of the default catalog, or else a catalog with its default schema.
Result<Qualifier> Directory::LocateSchema(NameParts schema) const {
  std::vector<Qualifier> readings;
  if (schema.empty()) readings = {{kDefaultCatalog, kDefaultSchema}};
  if (schema.size() == 1)
    readings = {{kDefaultCatalog, schema[0].text}, {schema[0].text, kDefaultSchema}};
  if (schema.size() == 2) readings = {{schema[0].text, schema[1].text}};
  const std::scoped_lock lock(mutex_);
  for (const Qualifier& reading : readings) {
    if (const auto found = namespaces_.find(KeyOf(reading)); found != namespaces_.end())
      return found->second;
  }
  return UnknownSchema(schema);
}

Result<Qualifier> Directory::Locate(NameParts table) const {
  ASSIGN_OR_RETURN(Qualifier name, LocateSchema(table.first(table.size() - 1)));
  name.table = table.back().text;
  if (name.table.empty())
    return Error(ErrorCode::kInvalidArgument, "a table's name cannot be empty").ToStatus();
  return name;
}

Result<TableEntry> Directory::Find(NameParts table) const {
  const std::scoped_lock lock(mutex_);
  const Result<Qualifier> name = Locate(table);
  if (const auto found = name.ok() ? tables_.find(KeyOf(*name)) : tables_.end();
      found != tables_.end())
    return found->second;
  Error error(ErrorCode::kUnknownTable, "no table is named ",
              table.size() == 1 ? Quoted(table[0].text) : JoinNameParts(table));
  if (!name.ok()) error.Detail(name.status().message());
  const std::string closest = ClosestName(
      table.back().text, Map(tables_, [](const auto& entry) { return entry.second.name.table; }));
  for (const auto& [key, entry] : tables_) {
    if (entry.name.table != closest) continue;
    std::vector<std::string> parts = {entry.name.catalog, entry.name.schema, closest};
    if (parts[0] == kDefaultCatalog)
      parts.erase(parts.begin(), parts.begin() + (parts[1] == kDefaultSchema ? 2 : 1));
    error.Hint("did you mean ", JoinNameParts(parts), "?")
        .Offer(SpanOf(table), JoinNameParts(parts));
    break;
  }
  return error.At(SpanOf(table)).ToStatus();
}

Status Directory::Add(TableEntry entry, ast::OnConflict on_conflict, Span span) {
  const std::scoped_lock lock(mutex_);
  const Key key = KeyOf(entry.name);
  if (!namespaces_.contains({key[0], key[1]})) return UnknownSchema(ToName({entry.name.schema}));
  if (const auto found = tables_.find(key); found != tables_.end()) {
    if (on_conflict == ast::OnConflict::kIgnore) return Status::OK();
    if (on_conflict == ast::OnConflict::kFail)
      return AlreadyExists(found->second.is_view() ? "view" : "table", ToName({entry.name.table}),
                           span);
  }
  tables_.insert_or_assign(key, std::move(entry));
  return Status::OK();
}

Status Directory::AddSchema(NameParts name, bool if_not_exists) {
  const std::scoped_lock lock(mutex_);
  const auto catalog = namespaces_.find(KeyOf({name.size() > 1 ? name[0].text : kDefaultCatalog}));
  if (name.size() > 2 || catalog == namespaces_.end())
    return UnknownSchema(name.first(name.size() - 1));
  const Qualifier schema{catalog->second.catalog, name.back().text};
  const bool is_new = !EqualsIgnoreCase(schema.schema, kInformationSchema) &&
                      namespaces_.emplace(KeyOf(schema), schema).second;
  return is_new || if_not_exists ? Status::OK() : AlreadyExists("schema", name, SpanOf(name));
}

Status Directory::AddCatalog(const Identifier& name, bool if_not_exists) {
  const std::scoped_lock lock(mutex_);
  if (namespaces_.emplace(KeyOf({name.text}), Qualifier{name.text}).second)
    return AddSchema(Name{name, {kDefaultSchema}}, true);
  return if_not_exists ? Status::OK() : AlreadyExists("catalog", {&name, 1}, name.span);
}

Result<Qualifier> Directory::LocateToDrop(ast::ObjectKind kind, const Name& name) const {
  using enum ast::ObjectKind;
  if (kind == kTable || kind == kView) {
    ASSIGN_OR_RETURN(const TableEntry entry, Find(name));
    if (entry.is_view() == (kind == kView)) return entry.name;
    return Error(ErrorCode::kInvalidQuery, JoinNameParts(name),
                 entry.is_view() ? " is a view" : " is a table")
        .At(SpanOf(name))
        .ToStatus();
  }
  Qualifier wanted = kind == kCatalog ? Qualifier{name[0].text}
                                      : Qualifier{name.size() > 1 ? name[0].text : kDefaultCatalog,
                                                  name.back().text};
  const Key key = KeyOf(wanted);
  if (name.size() > (kind == kCatalog ? 1 : 2) || !namespaces_.contains(key))
    return UnknownSchema(name);
  if (key[0] != kDefaultCatalog || (kind == kSchema && key[1] != kDefaultSchema)) return wanted;
  return Error(ErrorCode::kInvalidQuery, "the default catalog and schema cannot be dropped")
      .At(SpanOf(name))
      .ToStatus();
}

Status Directory::Drop(const ast::Drop& drop) {
  const std::scoped_lock lock(mutex_);
  const auto within = [](const Key& outer) {
    return [outer](const auto& entry) {
      return std::ranges::equal(outer, entry.first,
                                [](const std::string& part, const std::string& own) {
                                  return part.empty() || part == own;
                                });
    };
  };
  std::vector<Key> doomed;
  for (const Name& name : drop.names) {
    const Result<Qualifier> found = LocateToDrop(drop.kind, name);
    if (!found.ok() && drop.if_exists &&
        Diagnostic::From(found.status()).code != ErrorCode::kInvalidQuery)
      continue;
    RETURN_IF_ERROR(found);
    doomed.push_back(KeyOf(*found));
    if (found->table.empty() && !drop.cascade &&
        std::ranges::any_of(tables_, within(doomed.back()))) {
      return Error(ErrorCode::kInvalidQuery, JoinNameParts(name), " is not empty")
          .At(SpanOf(name))
          .Hint("add CASCADE to drop its tables too")
          .ToStatus();
    }
  }
  for (const Key& key : doomed) {
    std::erase_if(tables_, within(key));
    std::erase_if(namespaces_, within(key));
  }
  return Status::OK();
}

std::vector<TableEntry> Directory::Tables() const {
  const std::scoped_lock lock(mutex_);
  return Map(tables_, [](const auto& entry) { return entry.second; });
}

std::vector<Qualifier> Directory::Schemas() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Qualifier> schemas = Map(namespaces_, [](const auto& entry) { return entry.second; });
  std::erase_if(schemas, [](const Qualifier& name) { return name.schema.empty(); });
  return schemas;
}

}  // namespace bowstring
