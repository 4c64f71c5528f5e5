// The catalog's attached folders. Their tables are looked up in the folder each time, and never
// under the catalog's lock. An entry of the session itself hides a table of the same name.
#include "catalog/catalog.h"
#include "common/collections.h"

namespace bowstring {

Status Catalog::Attach(const Identifier& name, delta::DatabasePtr database, bool if_not_exists) {
  const std::string key = FoldCase(name.text);
  const std::scoped_lock lock(mutex_);
  // The default catalog is there from the start.
  if (key != kDefaultCatalog || attached_.contains(key)) {
    if (if_not_exists && namespaces_.contains(KeyOf({name.text}))) return Status::OK();
    RETURN_IF_ERROR(AddCatalog(name, false));
  }
  attached_[key] = std::move(database);
  return Status::OK();
}

Status Catalog::Detach(const Identifier& name, bool if_exists) {
  const std::string key = FoldCase(name.text);
  const bool was_attached = [&] {
    const std::scoped_lock lock(mutex_);
    std::erase_if(hidden_, [&](const Key& table) { return table[0] == key; });
    return attached_.erase(key) > 0;
  }();
  if (was_attached && key != kDefaultCatalog)
    return Drop(ast::Drop{ast::ObjectKind::kCatalog, {{name}}, true, true});
  if (was_attached || if_exists) return Status::OK();
  return Error(ErrorCode::kUnknownSchema, "no folder is attached as ", Quoted(name.text))
      .At(name.span)
      .ToStatus();
}

delta::DatabasePtr Catalog::DatabaseOf(const Qualifier& name) const {
  const Key key = KeyOf(name);
  const std::scoped_lock lock(mutex_);
  const auto found = attached_.find(key[0]);
  const bool is_stored = found != attached_.end() && (key[1].empty() || key[1] == kDefaultSchema);
  return is_stored ? found->second : nullptr;
}

Result<delta::DeltaTablePtr> Catalog::FindStored(const Qualifier& name) const {
  const delta::DatabasePtr database = DatabaseOf(name);
  if (database == nullptr) return nullptr;
  if (const std::scoped_lock lock(mutex_); hidden_.contains(KeyOf(name))) return nullptr;
  return database->Find(name.table);
}

Result<std::vector<Qualifier>> Catalog::StoredTables(const std::string& catalog) const {
  std::vector<Qualifier> all;
  for (const Qualifier& schema : Schemas()) {
    const delta::DatabasePtr database = DatabaseOf(schema);
    if (database == nullptr || (!catalog.empty() && !EqualsIgnoreCase(catalog, schema.catalog)))
      continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> names, database->ListTables());
    for (const std::string& name : names) all.push_back({schema.catalog, schema.schema, name});
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(all, [&](const Qualifier& name) {
    return hidden_.contains(KeyOf(name)) || tables_.contains(KeyOf(name));
  });
  return all;
}

void Catalog::HideStored(const Qualifier& name) {
  const std::scoped_lock lock(mutex_);
  hidden_.insert(KeyOf(name));
}

}  // namespace bowstring
