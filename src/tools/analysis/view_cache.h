// A query that runs has its views planned anew, down to the tables. For a project that would take
// time in proportion to the paths through its views. Here each view is planned once, and a table
// of its columns stands in for it until something that it reads changes.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/catalog_resolver.h"
#include "plan/table.h"

namespace bowstring {

struct NameTrace;

class ViewStandIn : public Table {
 public:
  ViewStandIn(const Qualifier& name, ast::QueryPtr query, Relation definition,
              std::vector<std::string> reads);

  // Null if the scan is of no view.
  static const ViewStandIn* Of(const plan::Scan& scan);

  // Its own views are stand-ins too. It is empty unless the cache keeps plans.
  const Relation& definition() const { return definition_; }
  size_t levels() const { return levels_; }

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return kUnknownRows; }

 private:
  friend class ViewCache;
  friend class CachingResolver;

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;

  // Its last part, case-folded, as in `reads_`.
  std::string name_;
  ast::QueryPtr query_;
  Relation definition_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::string> reads_;
  // Of views within views, itself included.
  size_t levels_ = 1;
};

using ViewStandInPtr = std::shared_ptr<const ViewStandIn>;

class ViewCache {
 public:
  // What a view is said to read if it reads a file or calls a table function.
  static constexpr const char* kFiles = "";

  explicit ViewCache(bool keeps_plans) : keeps_plans_(keeps_plans) {}
  bool keeps_plans() const { return keeps_plans_; }

  // Null if there is none.
  ViewStandInPtr Find(const ast::QueryPtr& query) const;
  void Add(const ViewStandInPtr& view);
  // Forgets the views that read a table of this name in any schema, and those that read them.
  void ForgetReadersOf(const std::string& table);
  void Clear();

 private:
  bool keeps_plans_;
  std::unordered_map<ast::QueryPtr, ViewStandInPtr> views_;
  std::unordered_map<std::string, std::vector<ast::QueryPtr>> readers_;
};

class CachingResolver : public CatalogResolver {
 public:
  CachingResolver(const CatalogResolver& resolver, ViewCache* cache)
      : CatalogResolver(resolver), cache_(cache) {}

  Result<Relation> OpenTable(NameParts name) override;
  Result<Relation> OpenTableOrFallback(NameParts name) override;
  Result<Relation> OpenFile(const std::string& path) override;
  Result<Relation> CallTableFunction(const Identifier& call, const std::vector<Value>& arguments,
                                     const std::map<std::string, Value>& options) override;

  // CREATE VIEW plans its query under `trace`, and then opens the view. If the trace shows that
  // nothing stood in for anything, that plan will do for both.
  void ReusePlan(ast::QueryPtr query, const NameTrace* trace) {
    traced_ = {std::move(query), trace};
  }

  // The last parts of the names that have been looked up, case-folded, or ViewCache::kFiles.
  std::vector<std::string> TakeReads() { return std::move(reads_); }

 protected:
  Result<Relation> ExpandView(const Qualifier& name, const SqlView& view) override;

 private:
  // Null unless the view's query has been planned already.
  const Relation* TracedPlan(const SqlView& view) const;

  ViewCache* cache_;
  std::pair<ast::QueryPtr, const NameTrace*> traced_;
  // Of the view that is being planned.
  std::vector<std::string> reads_;
};

}  // namespace bowstring
