// The catalogs, schemas, tables, views, macros and types of a session.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "binder/definitions.h"
#include "binder/lookup.h"
#include "binder/relation.h"
#include "bowstring/functions.h"
#include "catalog/files.h"
#include "catalog/provided_catalog.h"
#include "common/default_names.h"
#include "lake/delta/database.h"
#include "runtime/fork_safe_mutex.h"
#include "syntax/statement.h"
#include "tables/memory_table.h"

namespace bowstring {

// Planned anew for each use, so that it follows its tables.
struct SqlView {
  ast::QueryPtr query;
  Name column_aliases;
  std::shared_ptr<const std::string> source;
};

struct QueryDefinition;

// A query whose names are resolved: a DataFrame, or the result of a statement.
struct BoundQuery {
  Relation relation;
  // What it was bound from, or null. See statements/query_definition.h.
  std::shared_ptr<const QueryDefinition> definition;
};

struct TableEntry {
  Qualifier name;
  // A TablePtr is a stream, and a BoundQuery is a DataFrame's view.
  std::variant<std::shared_ptr<MemoryTable>, SourcePtr, ProviderPtr, TablePtr, SqlView, BoundQuery,
               delta::DeltaTablePtr>
      content;

  // Null unless statements can change it.
  std::shared_ptr<WritableTable> writable() const;
  // Null unless it is a table of an attached folder.
  delta::DeltaTablePtr stored() const;
  bool is_view() const {
    return std::holds_alternative<SqlView>(content) || std::holds_alternative<BoundQuery>(content);
  }
};

// By their case-folded names.
using TableFunctions = std::map<std::string, std::shared_ptr<const TableFunction>>;

inline constexpr std::string_view kInformationSchema = "information_schema";

// Thread-safe. The program's own code is never called, or let go of, under the lock.
// Names match in any case, and keep the spelling that they were made with.
class Catalog {
 public:
  Catalog();
  void CopyFrom(const Catalog& other);

  // declared_files.cc. In a dry run: the files that would have been written.
  void DeclareFile(DeclaredFile file);
  std::vector<DeclaredFile> FindDeclaredFiles(const std::string& path,
                                              std::optional<FileFormat> format = {}) const;

  // Where a table of this name is or would be. Fails with unknown_schema.
  Result<Qualifier> Locate(NameParts table) const;
  Result<Qualifier> LocateSchema(NameParts schema) const;

  Result<TableEntry> Find(NameParts table) const;
  // The same without suggestions for a missing table, which list every attached folder.
  Result<std::optional<TableEntry>> Lookup(NameParts table) const;
  // The same without asking a provider or an attached folder.
  std::optional<TableEntry> FindOwn(NameParts table) const;
  // `entry.name` comes from Locate.
  Status Add(TableEntry entry, ast::OnConflict on_conflict, Span span = {});
  // Whether Add would add it. Fails if Add would, and changes nothing.
  Result<bool> IsFree(const Qualifier& name, ast::OnConflict on_conflict, Span span) const;
  // Removes the session's own entry of that name, if there is one.
  void Forget(const Qualifier& name);

  // attached.cc. Under the default catalog's name, the folder gets the tables that have no other.
  Status Attach(const Identifier& name, delta::DatabasePtr database, bool if_not_exists);
  Status Detach(const Identifier& name, bool if_exists);
  // Where a table of this name is stored, or null.
  delta::DatabasePtr DatabaseOf(const Qualifier& name) const;
  // The tables of one attached folder, or of all.
  Result<std::vector<Qualifier>> StoredTables(const std::string& catalog = "") const;
  // In a dry run: the folder's table of this name counts as gone.
  void HideStored(const Qualifier& name);

  // altering.cc
  Status Rename(const Name& table, ast::ObjectKind kind, const Identifier& new_name);
  // Fails with write_conflict unless the name still stands for `old_table`.
  Status Replace(const Qualifier& name, const std::shared_ptr<MemoryTable>& old_table,
                 std::shared_ptr<MemoryTable> new_table);

  Status AddSchema(NameParts name, bool if_not_exists);
  Status AddCatalog(const Identifier& name, bool if_not_exists);
  Status AddCatalog(ProvidedCatalog catalog);
  // All of the objects, or none. A table of an attached folder is left for the caller to drop.
  Status Drop(const ast::Drop& drop);

  // catalog_definitions.cc. A definition's name comes from Locate.
  std::shared_ptr<const Definitions> definitions() const;
  Status Define(Definition definition, ast::OnConflict on_conflict, Span span = {});
  // Fails if Define would, and changes nothing.
  Status CheckDefinable(const Definition& definition, ast::OnConflict on_conflict, Span span) const;
  Status Drop(const ast::DropDefinition& drop);

  // In order of name, without those of provided catalogs and attached folders.
  std::vector<TableEntry> Tables() const;
  std::vector<Qualifier> Schemas() const;
  // The tables of one provided catalog or attached folder, or of all.
  Result<std::vector<Qualifier>> OutsideTables(const std::string& catalog = "") const;

 private:
  // Catalog, schema and table, case-folded; the later parts are empty for a catalog or a schema.
  using Key = std::array<std::string, 3>;
  static Key KeyOf(const Qualifier& name);

  std::optional<ProvidedCatalog> ProviderOf(const std::string& catalog) const;
  Result<delta::DeltaTablePtr> FindStored(const Qualifier& name) const;
  Status CheckChangeable(const std::string& catalog) const;
  // As IsFree, but only among the session's own entries.
  Status CheckAddable(const Qualifier& name, ast::OnConflict on_conflict, Span span) const;
  Status UnknownTable(NameParts table, const Result<Qualifier>& place) const;
  Result<Qualifier> LocateToDrop(ast::ObjectKind kind, const Name& name) const;
  // Those that are left once these schemas or catalogs are dropped.
  Result<std::shared_ptr<const Definitions>> DefinitionsAfter(
      const std::vector<std::pair<Key, const Name*>>& dropped, bool cascade) const;

  mutable ForkSafeMutex mutex_;
  std::map<Key, Qualifier> namespaces_;
  std::map<Key, TableEntry> tables_;
  // By their case-folded names, which `namespaces_` has too.
  std::map<std::string, ProvidedCatalog> provided_;
  std::map<std::string, delta::DatabasePtr> attached_;
  std::set<Key> hidden_;
  std::map<std::string, DeclaredFile> declared_files_;
  std::shared_ptr<const Definitions> definitions_ = std::make_shared<Definitions>();
};

}  // namespace bowstring
