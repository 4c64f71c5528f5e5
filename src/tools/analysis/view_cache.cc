#include "tools/analysis/view_cache.h"

#include <utility>

#include "binder/advice/notes.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "common/limits.h"
#include "plan/plan_util.h"

namespace bowstring {

ViewStandIn::ViewStandIn(const Qualifier& name, ast::QueryPtr query, Relation definition,
                         std::vector<std::string> reads)
    : name_(FoldCase(name.table)),
      query_(std::move(query)),
      definition_(std::move(definition)),
      schema_(definition_.names.ToArrow()),
      reads_(std::move(reads)) {
  std::ranges::sort(reads_);
  reads_.erase(std::ranges::unique(reads_).begin(), reads_.end());
  VisitEverything(definition_.plan, [this](const PlanNode& node) {
    const auto* scan = node.As<plan::Scan>();
    if (const ViewStandIn* inner = scan != nullptr ? Of(*scan) : nullptr)
      levels_ = std::max(levels_, inner->levels_ + 1);
  });
}

const ViewStandIn* ViewStandIn::Of(const plan::Scan& scan) {
  return dynamic_cast<const ViewStandIn*>(scan.table.get());
}

Result<std::unique_ptr<TableScan>> ViewStandIn::MakeScan(const ScanSpec& /*spec*/,
                                                         const TaskContext& /*query*/) const {
  return Error(ErrorCode::kInternal, "a dry run reads no rows").ToStatus();
}

ViewStandInPtr ViewCache::Find(const ast::QueryPtr& query) const {
  const auto found = views_.find(query);
  return found != views_.end() ? found->second : nullptr;
}

void ViewCache::Add(const ViewStandInPtr& view) {
  views_.insert_or_assign(view->query_, view);
  for (const std::string& table : view->reads_) readers_[table].push_back(view->query_);
}

void ViewCache::ForgetReadersOf(const std::string& table) {
  for (std::vector pending = {FoldCase(table)}; !pending.empty();) {
    const auto readers = readers_.extract(pending.back());
    pending.pop_back();
    if (readers.empty()) continue;
    for (const ast::QueryPtr& query : readers.mapped()) {
      if (const auto view = views_.extract(query)) pending.push_back(view.mapped()->name_);
    }
  }
}

void ViewCache::Clear() {
  views_.clear();
  readers_.clear();
}

Result<Relation> CachingResolver::OpenTable(NameParts name) {
  reads_.push_back(FoldCase(name.back().text));
  return CatalogResolver::OpenTable(name);
}

Result<Relation> CachingResolver::OpenTableOrFallback(NameParts name) {
  reads_.push_back(FoldCase(name.back().text));
  return CatalogResolver::OpenTableOrFallback(name);
}

Result<Relation> CachingResolver::OpenFile(const std::string& path) {
  reads_.emplace_back(ViewCache::kFiles);
  return CatalogResolver::OpenFile(path);
}

Result<Relation> CachingResolver::CallTableFunction(const Identifier& call,
                                                    const std::vector<Value>& arguments,
                                                    const std::map<std::string, Value>& options) {
  reads_.emplace_back(ViewCache::kFiles);
  // A table macro may come to hide it.
  reads_.push_back(FoldCase(call.text));
  return CatalogResolver::CallTableFunction(call, arguments, options);
}

const Relation* CachingResolver::TracedPlan(const SqlView& view) const {
  const auto& [query, trace] = traced_;
  if (query != view.query || trace->stand_ins > 0 || trace->definitions.size() != 1) return nullptr;
  // Unlike the statement, a view cannot read the program's variables.
  const auto fallback = names().tables.lower_bound("fallback ");
  if (fallback != names().tables.end() && fallback->first.starts_with("fallback ")) return nullptr;
  return trace->definitions.data();
}

Result<Relation> CachingResolver::ExpandView(const Qualifier& name, const SqlView& view) {
  // The text that `query` is given is planned as a view is, but has no name.
  if (name.catalog.empty()) return CatalogResolver::ExpandView(name, view);
  ViewStandInPtr stand_in = cache_->Find(view.query);
  if (stand_in == nullptr || stand_in->name_ != FoldCase(name.table)) {
    const Relation* traced = TracedPlan(view);
    std::vector<std::string> outer = reads_;
    const OnExit restore([&] { reads_ = std::move(outer); });
    if (traced == nullptr) reads_.clear();
    ASSIGN_OR_RETURN(Relation definition, traced != nullptr
                                              ? Builder::Alias(*traced, name, view.column_aliases)
                                              : CatalogResolver::ExpandView(name, view));
    if (!definition.names.IndicesNamed(kUnknownColumns).empty()) {
      // No stand-in will pass on the news that its tables have changed.
      Extend(&outer, reads_);
      return definition;
    }
    auto made = std::make_shared<ViewStandIn>(name, view.query, std::move(definition), reads_);
    if (!cache_->keeps_plans()) made->definition_ = {};
    stand_in = std::move(made);
    RETURN_IF_ERROR(limits::kViewNesting.Check(stand_in->levels_));
    cache_->Add(stand_in);
  }
  return ScanOf(stand_in, {.name = name});
}

}  // namespace bowstring
