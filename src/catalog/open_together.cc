// Opening a remote table takes a round trip or more, and the planner opens one table after another.
// So the remote tables of a FROM are opened together beforehand, as far as they can be told without
// binding anything. One that is missed here is opened when the planner comes to it.
#include <set>

#include "catalog/catalog_resolver.h"
#include "common/collections.h"
#include "io/background_task.h"
#include "io/paths.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

struct RemoteTables {
  void Add(const ast::TableRef& table, int depth) {
    constexpr int kDeepest = 4;
    if (depth > kDeepest) return;
    if (const auto* file = table.As<ast::FileTable>(); file != nullptr && IsUrl(file->path))
      urls.insert(file->path);
    if (const auto* named = table.As<ast::NamedTable>()) AddNamed(named->name, depth);
    if (const auto* derived = table.As<ast::DerivedTable>()) AddQuery(*derived->query, depth);
    if (const auto* joined = table.As<ast::JoinedTable>()) {
      Add(*joined->first, depth + 1);
      for (const ast::Join& join : joined->joins) Add(*join.right, depth + 1);
    }
  }

  void AddNamed(const Name& name, int depth) {
    const std::optional<TableEntry> entry = catalog.FindOwn(name);
    if (!entry) return;
    const auto* source = std::get_if<SourcePtr>(&entry->content);
    if (source != nullptr && IsUrl((*source)->patterns()[0].Path())) sources.insert(*source);
    const auto* view = std::get_if<SqlView>(&entry->content);
    if (view != nullptr && views.insert(view->query.get()).second) AddQuery(*view->query, depth);
  }

  void AddQuery(const ast::Query& query, int depth) {
    const auto* select = query.As<ast::Select>();
    if (select == nullptr) return;
    for (const ast::TableRefPtr& table : select->from) Add(*table, depth + 1);
  }

  const Catalog& catalog;
  std::set<std::string> urls{};
  std::set<SourcePtr> sources{};
  std::set<const ast::Query*> views{};
};

}  // namespace

// A failure is dropped. It comes again, with its place in the SQL, if the table is really needed.
void CatalogResolver::OpenTogether(std::span<const ast::TableRefPtr> tables) {
  RemoteTables remote{catalog_};
  for (const ast::TableRefPtr& table : tables) remote.Add(*table, 0);
  struct Opening {
    std::string url;
    SourcePtr source;
    TablePtr table;
  };
  std::vector<Opening> openings;
  for (const std::string& url : remote.urls) {
    if (!names_.files.contains(QuoteString(url)) && catalog_.FindDeclaredFiles(url).empty())
      openings.push_back({url});
  }
  for (const SourcePtr& source : remote.sources) {
    if (!opened_.contains(source)) openings.push_back({"", source});
  }
  if (openings.size() < 2) return;
  const CurrentQuery current(&task_);
  std::ignore = InBackground(openings.size(), [&](size_t i) {
    auto& [url, source, table] = openings[i];
    if (source == nullptr) {
      ASSIGN_OR_RETURN(source, MakeFileSource({url}, std::nullopt, {}, file_access(), context_));
    }
    return source->Open(task_).Value(&table);
  });
  for (const auto& [url, source, table] : openings) {
    if (table == nullptr) continue;
    if (!url.empty()) names_.files[QuoteString(url)] = source;
    opened_[source] = table;
  }
}

}  // namespace bowstring
