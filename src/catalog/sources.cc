#include "catalog/sources.h"

#include <arrow/record_batch.h>

#include "binder/builder.h"
#include "bowstring/secrets.h"
#include "common/collections.h"

namespace bowstring {
namespace {

using ArrayPtr = std::shared_ptr<arrow::ArrayData>;

bool SharesMemory(const ArrayPtr& a, const ArrayPtr& b) {
  if (a == nullptr || b == nullptr) return a == b;
  const auto address = [](const auto& buffer) { return buffer ? buffer->address() : 0; };
  return a->length == b->length && a->offset == b->offset &&
         std::ranges::equal(a->buffers, b->buffers, {}, address, address) &&
         std::ranges::equal(a->child_data, b->child_data, SharesMemory) &&
         SharesMemory(a->dictionary, b->dictionary);
}

// One Arrow table may have been given to the session twice. Two empty tables are not one.
bool IsSameData(const Table& a, const Table& b) {
  if (&a == &b) return true;
  const auto x = a.BatchesInMemory(), y = b.BatchesInMemory();
  return x && y && a.EstimateRows() > 0 && a.schema()->Equals(*b.schema()) &&
         std::ranges::equal(*x, *y, [](const auto& left, const auto& right) {
           return std::ranges::equal(left->column_data(), right->column_data(), SharesMemory);
         });
}

// The entry's names for the columns, if it holds the scan's table and no more.
std::optional<NamedData> Match(const TableEntry& entry, const plan::Scan& scan) {
  const auto named_if = [&](bool is_same) {
    return is_same ? std::optional(NamedData{entry.name, scan.table->schema()->field_names()})
                   : std::nullopt;
  };
  return std::visit<std::optional<NamedData>>(
      Overloaded{
          [&](const SourcePtr& files) { return named_if(files == scan.source->files); },
          [&](const ProviderPtr& provider) { return named_if(provider == scan.source->content); },
          [&](const SqlView&) { return std::nullopt; },
          [&](const BoundQuery& frame) -> std::optional<NamedData> {
            const auto* other = frame.relation.VisiblePlan() == frame.relation.plan
                                    ? frame.relation.plan->As<plan::Scan>()
                                    : nullptr;
            if (other == nullptr || !IsSameData(*other->table, *scan.table)) return std::nullopt;
            return NamedData{entry.name,
                             Map(frame.relation.Visible(), std::mem_fn(&SQLField::name))};
          },
          [&](const auto& table) { return named_if(IsSameData(*table, *scan.table)); },
      },
      entry.content);
}

Result<TableEntry> EntryNamed(const Catalog& catalog, const Qualifier& name) {
  return catalog.Find(ToName({name.catalog, name.schema, name.table}));
}

Relation WithSourceOf(const Relation& rows, TableSource source) {
  plan::Scan scan = *rows.plan->As<plan::Scan>();
  scan.source = std::make_shared<const TableSource>(std::move(source));
  return {PlanNode::Make(std::move(scan)), rows.names};
}

}  // namespace

Relation ScanOf(TablePtr table, TableSource source) {
  const Relation rows = Builder::Scan(std::move(table), source.name);
  return WithSourceOf(rows, std::move(source));
}

Result<Relation> ViewOf(const Relation& frame, const TableEntry& view) {
  ASSIGN_OR_RETURN(Relation rows, Builder::Alias(frame.Copy(), view.name));
  if (const auto* scan = rows.plan->As<plan::Scan>()) {
    TableSource source = *scan->source;
    if (!source.name.table.empty() || source.view) return rows;
    source.view = view.name;
    source.view_columns = Map(scan->fields, std::mem_fn(&SQLField::name));
    return WithSourceOf(rows, std::move(source));
  }
  // A frame shares its fields only with its copies.
  const auto names = std::make_shared<SQLSchema>(std::get<BoundQuery>(view.content).relation.names);
  plan::Alias alias{
      view.name.table, rows.names.fields(),
      std::make_shared<const TableSource>(TableSource{view.name, {names, &names->fields()}})};
  const PlanPtr& input = rows.plan->Is<plan::Alias>() ? rows.plan->input(0) : rows.plan;
  return Relation{PlanNode::Make(std::move(alias), {input}), rows.names};
}

TableSource CallOf(const std::string& name, std::shared_ptr<const TableFunction> function,
                   const std::vector<Value>& arguments,
                   const std::map<std::string, Value>& options) {
  return {.name = {.table = name},
          .content = std::move(function),
          .is_call = true,
          .arguments = arguments,
          .options = options};
}

std::optional<NamedData> FindName(const Catalog& catalog, const plan::Scan& scan) {
  const TableSource& source = *scan.source;
  const Result<TableEntry> own = source.is_in_catalog() || source.view
                                     ? EntryNamed(catalog, source.view.value_or(source.name))
                                     : Status::Invalid("");
  if (auto found = own.ok() ? Match(*own, scan) : std::nullopt) return found;
  const std::vector<TableEntry> entries = catalog.Tables();
  // A catalog of the program's may make a new provider each time that it is asked.
  if (own.ok() && source.content && std::ranges::count(entries, own->name, &TableEntry::name) == 0)
    return NamedData{own->name, scan.table->schema()->field_names()};
  for (const TableEntry& entry : entries) {
    if (auto found = Match(entry, scan)) return found;
  }
  return std::nullopt;
}

bool IsCurrentView(const Catalog& catalog, const TableSource& view) {
  const Result<TableEntry> entry = EntryNamed(catalog, view.name);
  const auto* frame = entry.ok() ? std::get_if<BoundQuery>(&entry->content) : nullptr;
  return frame != nullptr && &frame->relation.names.fields() == view.content.get();
}

std::vector<std::string> PathsOf(const FileSource& files) {
  return Map(files.patterns(), std::mem_fn(&PathPattern::Path));
}

std::string PathsText(const std::vector<std::string>& paths) {
  const auto texts = Map(paths, [](const auto& path) { return QuoteString(MaskSecrets(path)); });
  return texts.size() == 1 ? texts[0] : "[" + JoinTexts(texts) + "]";
}

std::string PathsText(const FileSource& files) { return PathsText(PathsOf(files)); }

}  // namespace bowstring
