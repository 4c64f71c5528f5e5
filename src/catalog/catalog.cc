#include "catalog/catalog.h"

#include "catalog/similar_tables.h"
#include "common/collections.h"
#include "common/suggestions.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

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

bool IsDefaultByAlias(NameParts schema) {
  const auto is = [&](size_t i, const char* word) {
    return EqualsIgnoreCase(schema[i].text, word);
  };
  if (schema.size() == 1) return is(0, kDefaultSchemaAlias) || is(0, kDefaultCatalogAlias);
  return schema.size() == 2 && is(0, kDefaultCatalogAlias) && is(1, kDefaultSchemaAlias);
}

}  // namespace

std::shared_ptr<WritableTable> TableEntry::writable() const {
  if (const auto* table = std::get_if<std::shared_ptr<MemoryTable>>(&content)) return *table;
  return stored();
}

delta::DeltaTablePtr TableEntry::stored() const {
  const auto* table = std::get_if<delta::DeltaTablePtr>(&content);
  return table != nullptr ? *table : nullptr;
}

Catalog::Catalog() {
  for (const Qualifier& name :
       {Qualifier{kDefaultCatalog}, Qualifier{kDefaultCatalog, kDefaultSchema}})
    namespaces_.emplace(KeyOf(name), name);
}

void Catalog::CopyFrom(const Catalog& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  namespaces_ = other.namespaces_;
  tables_ = other.tables_;
  provided_ = other.provided_;
  attached_ = other.attached_;
  hidden_ = other.hidden_;
  declared_files_ = other.declared_files_;
  definitions_ = other.definitions_;
}

Catalog::Key Catalog::KeyOf(const Qualifier& name) {
  return {FoldCase(name.catalog), FoldCase(name.schema), FoldCase(name.table)};
}

// One part is a schema of the default catalog, or else a catalog with its default schema.
Result<Qualifier> Catalog::LocateSchema(NameParts schema) const {
  std::vector<Qualifier> candidates;
  if (schema.empty()) candidates = {{kDefaultCatalog, kDefaultSchema}};
  if (schema.size() == 1)
    candidates = {{kDefaultCatalog, schema[0].text}, {schema[0].text, kDefaultSchema}};
  if (schema.size() == 2) candidates = {{schema[0].text, schema[1].text}};
  const std::scoped_lock lock(mutex_);
  for (const Qualifier& candidate : candidates) {
    if (const auto found = namespaces_.find(KeyOf(candidate)); found != namespaces_.end())
      return Qualifier(found->second);
    if (const auto provided = ProviderOf(candidate.catalog))
      return Qualifier{provided->name, candidate.schema};
  }
  // A catalog of that name may just lack the schema.
  if (IsDefaultByAlias(schema) && !namespaces_.contains(KeyOf({schema[0].text})))
    return Qualifier{kDefaultCatalog, kDefaultSchema};
  return UnknownSchema(schema);
}

Result<Qualifier> Catalog::Locate(NameParts table) const {
  ASSIGN_OR_RETURN(Qualifier name, LocateSchema(table.first(table.size() - 1)));
  name.table = table.back().text;
  if (name.table.empty())
    return Error(ErrorCode::kInvalidArgument, "a table's name cannot be empty").ToStatus();
  return name;
}

std::optional<ProvidedCatalog> Catalog::ProviderOf(const std::string& catalog) const {
  const std::scoped_lock lock(mutex_);
  const auto found = provided_.find(FoldCase(catalog));
  return found != provided_.end() ? std::optional(found->second) : std::nullopt;
}

Status Catalog::CheckChangeable(const std::string& catalog) const {
  if (!ProviderOf(catalog)) return Status::OK();
  return Error(ErrorCode::kNotSupported, "catalog ", Quoted(catalog),
               " belongs to the program, and cannot be changed")
      .ToStatus();
}

Result<TableEntry> Catalog::Find(NameParts table) const {
  ASSIGN_OR_RETURN(std::optional<TableEntry> entry, Lookup(table));
  if (!entry) return UnknownTable(table, Locate(table));
  return std::move(*entry);
}

Result<std::optional<TableEntry>> Catalog::Lookup(NameParts table) const {
  const Result<Qualifier> name = Locate(table);
  if (!name.ok()) return std::nullopt;
  if (const auto catalog = ProviderOf(name->catalog)) {
    ASSIGN_OR_RETURN(const auto found, catalog->Find(*name));
    if (found) return std::optional(TableEntry{found->name, found->provider});
  } else {
    const std::scoped_lock lock(mutex_);
    if (const auto found = tables_.find(KeyOf(*name)); found != tables_.end())
      return std::optional(found->second);
  }
  ASSIGN_OR_RETURN(delta::DeltaTablePtr stored, FindStored(*name));
  if (stored == nullptr) return std::nullopt;
  return std::optional(
      TableEntry{{name->catalog, name->schema, stored->name()}, std::move(stored)});
}

std::optional<TableEntry> Catalog::FindOwn(NameParts table) const {
  const Result<Qualifier> name = Locate(table);
  if (!name.ok()) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(KeyOf(*name));
  return found != tables_.end() ? std::optional(found->second) : std::nullopt;
}

Status Catalog::UnknownTable(NameParts table, const Result<Qualifier>& place) const {
  Error error(ErrorCode::kUnknownTable, "no table is named ",
              table.size() == 1 ? Quoted(table[0].text) : JoinNameParts(table));
  if (!place.ok()) error.Detail(place.status().message());
  const std::string dotted = JoinTexts(Texts(table), ".");
  std::vector<std::string> written = {table.back().text};
  if (table.size() > 1) written.push_back(dotted);
  std::vector<Qualifier> known = [&] {
    const std::scoped_lock lock(mutex_);
    return SimilarTables(tables_, written);
  }();
  if (place.ok() && ProviderOf(place->catalog)) {
    ASSIGN_OR_RETURN(known, OutsideTables(place->catalog));
  } else {
    Extend(&known, StoredTables().ValueOr({}));
  }
  const Span span = SpanOf(table);
  error.At(span);
  const auto spell = [](const Qualifier& name) {
    std::vector<std::string> parts = {name.catalog, name.schema, name.table};
    if (parts[0] == kDefaultCatalog)
      parts.erase(parts.begin(), parts.begin() + (parts[1] == kDefaultSchema ? 2 : 1));
    return JoinNameParts(parts);
  };
  const auto spellings_of = [&](const std::vector<std::string>& tables) {
    std::vector<std::string> spellings;
    for (const Qualifier& name : known) {
      if (ContainsIgnoreCase(tables, name.table) && spellings.size() < kMostSuggestions)
        spellings.push_back(spell(name));
    }
    return spellings;
  };
  if (const auto whole = spellings_of({dotted}); table.size() > 1 && !whole.empty())
    return error.Hint("a name with a dot in it needs double quotes: ", whole[0])
        .Offer(span, whole[0])
        .ToStatus();
  if (FormatOfName(dotted)) {
    return error.Hint("a file's path is written in single quotes: ", QuoteString(dotted))
        .Offer(span, QuoteString(dotted))
        .ToStatus();
  }
  const auto tables = Map(known, [](const Qualifier& name) { return name.table; });
  const auto nearest = spellings_of(NearestNames(table.back().text, tables));
  return Suggest(&error, span, nearest).ToStatus();
}

Status Catalog::CheckAddable(const Qualifier& name, ast::OnConflict on_conflict, Span span) const {
  const std::scoped_lock lock(mutex_);
  const Key key = KeyOf(name);
  RETURN_IF_ERROR(CheckChangeable(name.catalog));
  if (!namespaces_.contains({key[0], key[1]})) return UnknownSchema(ToName({name.schema}));
  const auto found = tables_.find(key);
  if (found == tables_.end() || on_conflict != ast::OnConflict::kFail) return Status::OK();
  return AlreadyExists(found->second.is_view() ? "view" : "table", ToName({name.table}), span);
}

Result<bool> Catalog::IsFree(const Qualifier& name, ast::OnConflict on_conflict, Span span) const {
  RETURN_IF_ERROR(CheckAddable(name, on_conflict, span));
  if (on_conflict == ast::OnConflict::kReplace) return true;
  if (const std::scoped_lock lock(mutex_); tables_.contains(KeyOf(name))) return false;
  ASSIGN_OR_RETURN(const delta::DeltaTablePtr stored, FindStored(name));
  if (stored == nullptr || on_conflict == ast::OnConflict::kIgnore) return stored == nullptr;
  return AlreadyExists("table", ToName({stored->name()}), span);
}

void Catalog::Forget(const Qualifier& name) {
  decltype(tables_)::node_type forgotten;
  const std::scoped_lock lock(mutex_);
  forgotten = tables_.extract(KeyOf(name));
}

Status Catalog::Add(TableEntry entry, ast::OnConflict on_conflict, Span span) {
  ASSIGN_OR_RETURN(const bool is_free, IsFree(entry.name, on_conflict, span));
  if (!is_free) return Status::OK();
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(CheckAddable(entry.name, on_conflict, span));
  const auto [place, is_new] = tables_.try_emplace(KeyOf(entry.name));
  if (is_new || on_conflict == ast::OnConflict::kReplace) std::swap(place->second, entry);
  return Status::OK();
}

Status Catalog::AddSchema(NameParts name, bool if_not_exists) {
  const std::scoped_lock lock(mutex_);
  const auto catalog = namespaces_.find(KeyOf({name.size() > 1 ? name[0].text : kDefaultCatalog}));
  if (name.size() > 2 || catalog == namespaces_.end())
    return UnknownSchema(name.first(name.size() - 1));
  RETURN_IF_ERROR(CheckChangeable(catalog->second.catalog));
  const Qualifier schema{catalog->second.catalog, name.back().text};
  if (attached_.contains(FoldCase(schema.catalog)) && !namespaces_.contains(KeyOf(schema))) {
    return Error(ErrorCode::kNotSupported, "a folder of Delta tables has only one schema")
        .At(SpanOf(name))
        .Hint("attach another folder under that name")
        .ToStatus();
  }
  const bool is_new = !EqualsIgnoreCase(schema.schema, kInformationSchema) &&
                      namespaces_.emplace(KeyOf(schema), schema).second;
  return is_new || if_not_exists ? Status::OK() : AlreadyExists("schema", name, SpanOf(name));
}

Status Catalog::AddCatalog(const Identifier& name, bool if_not_exists) {
  const std::scoped_lock lock(mutex_);
  if (!namespaces_.contains(KeyOf({name.text}))) {
    // Both or neither, as merging allocates nothing.
    std::map<Key, Qualifier> added;
    for (const Qualifier& place : {Qualifier{name.text}, Qualifier{name.text, kDefaultSchema}})
      added.emplace(KeyOf(place), place);
    namespaces_.merge(added);
    return Status::OK();
  }
  return if_not_exists ? Status::OK() : AlreadyExists("catalog", {&name, 1}, name.span);
}

Status Catalog::AddCatalog(ProvidedCatalog catalog) {
  const std::scoped_lock lock(mutex_);
  const Qualifier name{catalog.name};
  if (namespaces_.contains(KeyOf(name)) && !provided_.contains(FoldCase(name.catalog)))
    return AlreadyExists("catalog", ToName({name.catalog}), {});
  namespaces_[KeyOf(name)] = name;
  std::swap(provided_[FoldCase(name.catalog)], catalog);
  return Status::OK();
}

Result<Qualifier> Catalog::LocateToDrop(ast::ObjectKind kind, const Name& name) const {
  using enum ast::ObjectKind;
  if (kind == kTable || kind == kView) {
    ASSIGN_OR_RETURN(const TableEntry entry, Find(name));
    RETURN_IF_ERROR(CheckChangeable(entry.name.catalog));
    // A script may drop main.t before it creates the schema main, and must not lose t by that.
    const NameParts schema = NameParts(name).first(name.size() - 1);
    if (IsDefaultByAlias(schema) && entry.name.catalog == kDefaultCatalog &&
        entry.name.schema == kDefaultSchema) {
      return Error(ErrorCode::kUnknownTable, "no table is named ", JoinNameParts(name))
          .At(SpanOf(name))
          .Hint("to drop the one of the default schema, write ", QuoteIfNeeded(name.back().text))
          .ToStatus();
    }
    if (entry.is_view() == (kind == kView)) return Qualifier(entry.name);
    return Error(ErrorCode::kInvalidQuery, JoinNameParts(name),
                 entry.is_view() ? " is a view" : " is a table")
        .At(SpanOf(name))
        .ToStatus();
  }
  Qualifier wanted = kind == kCatalog ? Qualifier{name[0].text}
                                      : Qualifier{name.size() > 1 ? name[0].text : kDefaultCatalog,
                                                  name.back().text};
  const Key key = KeyOf(wanted);
  if (kind == kSchema) RETURN_IF_ERROR(CheckChangeable(wanted.catalog));
  const std::scoped_lock lock(mutex_);
  if (name.size() > (kind == kCatalog ? 1 : 2) || !namespaces_.contains(key))
    return UnknownSchema(name);
  if (DatabaseOf(wanted) != nullptr) {
    return Error(ErrorCode::kInvalidQuery, JoinNameParts(name), " is an attached folder")
        .At(SpanOf(name))
        .Hint("drop its tables one by one, or leave them and DETACH it")
        .ToStatus();
  }
  if (key[0] != kDefaultCatalog || (kind == kSchema && key[1] != kDefaultSchema)) return wanted;
  return Error(ErrorCode::kInvalidQuery, "the default catalog and schema cannot be dropped")
      .At(SpanOf(name))
      .ToStatus();
}

Status Catalog::Drop(const ast::Drop& drop) {
  const auto within = [](const Key& outer) {
    return [&outer](const auto& entry) {
      return std::ranges::equal(outer, entry.first,
                                [](const std::string& part, const std::string& own) {
                                  return part.empty() || part == own;
                                });
    };
  };
  std::vector<std::pair<Key, const Name*>> dropped;
  for (const Name& name : drop.names) {
    const Result<Qualifier> found = LocateToDrop(drop.kind, name);
    const ErrorCode code = Diagnostic::From(found.status()).code;
    if (drop.if_exists && (code == ErrorCode::kUnknownTable || code == ErrorCode::kUnknownSchema))
      continue;
    RETURN_IF_ERROR(found);
    dropped.emplace_back(KeyOf(*found), &name);
  }
  // Moving entries to these allocates nothing, and so cannot fail half-way.
  decltype(tables_) tables;
  decltype(provided_) catalogs;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, name] : dropped) {
    if (!key[2].empty() || drop.cascade || std::ranges::none_of(tables_, within(key))) continue;
    return Error(ErrorCode::kInvalidQuery, JoinNameParts(*name), " is not empty")
        .At(SpanOf(*name))
        .Hint("add CASCADE to drop its tables too")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(definitions_, DefinitionsAfter(dropped, drop.cascade));
  for (const auto& [key, name] : dropped) {
    for (auto at = tables_.lower_bound(key); at != tables_.end() && within(key)(*at);)
      tables.insert(tables_.extract(at++));
    if (key[2].empty()) std::erase_if(namespaces_, within(key));
    if (key[1].empty()) catalogs.insert(provided_.extract(key[0]));
  }
  return Status::OK();
}

std::vector<TableEntry> Catalog::Tables() const {
  const std::scoped_lock lock(mutex_);
  return Map(tables_, [](const auto& entry) { return entry.second; });
}

Result<std::vector<Qualifier>> Catalog::OutsideTables(const std::string& catalog) const {
  const auto catalogs = [&] {
    const std::scoped_lock lock(mutex_);
    return provided_;
  }();
  ASSIGN_OR_RETURN(std::vector<Qualifier> all, StoredTables(catalog));
  for (const auto& [key, provided] : catalogs) {
    if (!catalog.empty() && key != FoldCase(catalog)) continue;
    ASSIGN_OR_RETURN(const auto tables, provided.List());
    Extend(&all, tables);
  }
  return all;
}

std::vector<Qualifier> Catalog::Schemas() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Qualifier> schemas = Map(namespaces_, [](const auto& entry) { return entry.second; });
  std::erase_if(schemas, [](const Qualifier& name) { return name.schema.empty(); });
  return schemas;
}

}  // namespace bowstring
