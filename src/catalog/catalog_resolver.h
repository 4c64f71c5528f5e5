// A session's tables, as one statement sees them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "sql/table_resolver.h"

namespace bowstring {

// What the names and paths in a statement stand for. Each is looked up once.
struct ResolvedNames {
  std::map<std::string, TableEntry> tables;
  std::map<std::string, SourcePtr> files;
  std::shared_ptr<const TableFunctions> table_functions;
  // Gives the values of a plan's one column. Null if the tables have no rows to read.
  Result<std::vector<Value>> (*run_query)(const PlanPtr&, const TaskContext&) = nullptr;
};

// FallbackTables, as the engine calls them.
using FallbackFinder = std::function<Result<std::optional<BoundQuery>>(const std::string& name)>;

class CatalogResolver : public TableResolver {
 public:
  // What is in `names` already is not looked up in the catalog.
  CatalogResolver(const Catalog& catalog, BindContext context, const TaskContext& task,
                  ResolvedNames names, std::shared_ptr<const FallbackFinder> fallback = nullptr)
      : catalog_(catalog),
        context_(std::move(context)),
        task_(task),
        names_(std::move(names)),
        fallback_(std::move(fallback)) {}

  Result<Relation> OpenTable(NameParts name) override;
  Result<Relation> OpenTableOrFallback(NameParts name) override;
  Result<Relation> OpenFile(const std::string& path) override;
  Result<Relation> CallTableFunction(const Identifier& call, const std::vector<Value>& arguments,
                                     const std::map<std::string, Value>& options) override;

  void OpenTogether(std::span<const ast::TableRefPtr> tables) override;  // open_together.cc
  Result<Relation> Describe(const Relation& relation) const override;    // system_tables.cc
  Result<std::optional<std::vector<Value>>> RunWhilePlanning(const PlanPtr& plan) override;
  bool HasUserFunction(const std::string& name) const override;

  Result<Relation> Open(const TableEntry& entry);
  // Qualified by their alias.
  Result<Relation> OpenFiles(const SourcePtr& source);
  // The same, but a statement makes the source of one `key` once.
  virtual Result<Relation> OpenSource(const std::string& key,
                                      const std::function<Result<SourcePtr>()>& make);

  using SourceMaker = std::function<Result<SourcePtr>(const std::vector<std::string>& paths)>;
  // As OpenSource, but in a dry run the paths may stand for files that COPY has declared.
  Result<Relation> OpenPaths(const std::string& key, const std::vector<std::string>& paths,
                             const SourceMaker& make, const HowToRead& how = {});
  // Nothing unless some of them do.
  Result<std::optional<TableEntry>> FindDeclaredFiles(const std::vector<std::string>& paths,
                                                      const SourceMaker& make,
                                                      const HowToRead& how) const;

  // From now on the program's table functions are not called, but give what they gave before.
  void RepeatCalls() { repeats_calls_ = true; }
  // From now on no rows are read, so columns that depend on them are not known.
  void SkipQueries() { skips_queries_ = true; }

  const ResolvedNames& names() const { return names_; }
  FileAccess file_access() const { return FileAccess(task_.options()); }

 protected:
  virtual Result<Relation> ExpandView(const Qualifier& name, const SqlView& view);

 private:
  Result<TableEntry> Find(NameParts name);
  Result<Relation> Scan(const SourcePtr& source, Qualifier name);
  Result<Relation> Scan(const ProviderPtr& provider, Qualifier name);
  Result<Relation> CallUserFunction(const std::string& name, const std::vector<Value>& arguments,
                                    const std::map<std::string, Value>& options);
  Result<Relation> QueryTable(const std::vector<Value>& arguments,
                              const std::map<std::string, Value>& options);
  Result<Relation> QueryText(const std::vector<Value>& arguments,
                             const std::map<std::string, Value>& options);
  Result<Relation> InformationSchema(const std::string& table);  // system_tables.cc

  const Catalog& catalog_;
  BindContext context_;
  const TaskContext& task_;
  bool repeats_calls_ = false;
  bool skips_queries_ = false;
  size_t skipped_queries_ = 0;
  std::map<std::string, TablePtr> called_;
  ResolvedNames names_;
  std::shared_ptr<const FallbackFinder> fallback_;
  std::vector<Qualifier> expanding_;
  size_t expansions_ = 0;
  // The views that took many expansions of others, by their query.
  std::map<ast::QueryPtr, Relation> expanded_views_;
  // So that a file or a provider which a statement names twice is opened once.
  std::map<std::shared_ptr<const void>, TablePtr> opened_;
};

}  // namespace bowstring
