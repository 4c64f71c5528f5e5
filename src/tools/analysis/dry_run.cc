// The effects that later statements can see, and the views whose stand-ins they outdate.
#include "binder/binder.h"
#include "common/collections.h"
#include "functions/registry.h"
#include "io/paths.h"
#include "statements/statements.h"
#include "tools/analysis/analyzer.h"

namespace bowstring {
namespace {

// Whether the views that exist could mean something else once it is defined.
bool Redefines(const Definition& definition, const Session& session) {
  const std::string name = FoldCase(definition.name.table);
  const auto is_form = [&](const FunctionDoc& form) {
    return std::ranges::count(form.AllNames(), name) > 0;
  };
  // The planner has these table functions itself. A call of any other is among a view's reads.
  return name == "unnest" || name == "json_each" || name == "json_tree" ||
         session.catalog().definitions()->Find(definition.kind, definition.name) != nullptr ||
         FindFunction(definition.name.table, {}).has_value() ||
         std::ranges::any_of(Binder::SpecialFormDocs(), is_form);
}

// Whether the names that have meant tables of a catalog come to mean those of the new schema.
bool HidesCatalog(const ast::CreateSchema& create, const Catalog& catalog) {
  const Identifier& name = create.name.back();
  const Result<Qualifier> place = catalog.Locate(Name{name, name});
  return place.ok() && !EqualsIgnoreCase(place->schema, name.text);
}

// The table that it creates or alters, if that may be of an attached folder.
const Qualifier* StoredTableOf(const BoundStatement& statement) {
  return std::visit<const Qualifier*>(
      Overloaded{
          [](const BoundCreateStored& create) { return &create.target.name; },
          [](const BoundAlterStored& alter) { return &alter.definition.name; },
          [](const BoundAlter& alter) { return &alter.name; },
          [](const auto&) { return nullptr; },
      },
      statement);
}

}  // namespace

Status Analyzer::Replay(const AnalyzedStatement& statement) {
  const Status outcome = statement.bound ? DryRun(*statement.bound) : Status::OK();
  // If its plan is wanted and gone, the view is planned again where it is used.
  if (statement.view != nullptr && (statement.view->definition().plan || !views_.keeps_plans()))
    views_.Add(statement.view);
  DeclareUnknown(statement.unknown);
  return outcome;
}

Status Analyzer::DryRun(const BoundStatement& statement) {
  ForgetViewsAffectedBy(statement);
  RETURN_IF_ERROR(DryRunStatement(statement, *session_));
  if (const Qualifier* table = StoredTableOf(statement)) DeclareFolderOf(*table);
  return Status::OK();
}

// A table of an attached folder can be read by its path too.
void Analyzer::DeclareFolderOf(const Qualifier& table) {
  Catalog& catalog = session_->catalog();
  const delta::DatabasePtr database = catalog.DatabaseOf(table);
  if (database == nullptr) return;
  const auto entry = catalog.FindOwn(FullName(table));
  const auto rows = entry ? entry->writable() : nullptr;
  views_.ForgetReadersOf(ViewCache::kFiles);
  catalog.DeclareFile({.path = JoinPath(database->root(), table.table) + '/',
                       .schema = rows != nullptr ? rows->schema() : nullptr});
}

void Analyzer::DeclareUnknown(const CreatedName& created) {
  if (created.name.empty()) return;
  if (!created.kinds.empty() && created.replaces) views_.Clear();
  views_.ForgetReadersOf(created.name.back().text);
  created.DeclareUnknown(&session_->catalog());
}

void Analyzer::ForgetViewsAffectedBy(const BoundStatement& statement) {
  const auto forget = [&](const std::string& table) { views_.ForgetReadersOf(table); };
  const auto forget_all_if = [&](bool condition) {
    if (condition) views_.Clear();
  };
  std::visit(Overloaded{
                 [&](const BoundCreateTable& create) { forget(create.target.name.table); },
                 [&](const BoundCreateEntry& create) { forget(create.target.name.table); },
                 [&](const BoundCreateStored& create) { forget(create.target.name.table); },
                 [&](const BoundAlter& alter) { forget(alter.name.table); },
                 [&](const BoundAlterStored& alter) { forget(alter.definition.name.table); },
                 [&](const BoundRename& rename) { forget(rename.table.back().text); },
                 [&](const BoundCopyTo&) { forget(ViewCache::kFiles); },
                 [&](const ast::Drop& drop) {
                   for (const Name& name : drop.names) forget(name.back().text);
                   forget_all_if(drop.kind >= ast::ObjectKind::kSchema);
                 },
                 [&](const BoundSet& set) {
                   forget_all_if(session_->options().Get(set.name).ValueOr("") != set.value);
                 },
                 [&](const BoundDefine& define) {
                   forget(define.definition.name.table);
                   forget_all_if(Redefines(define.definition, *session_));
                 },
                 [&](const ast::CreateSchema& create) {
                   forget_all_if(HidesCatalog(create, session_->catalog()));
                 },
                 [&](const BoundSetVariable&) { views_.Clear(); },
                 [&](const ast::DropDefinition&) { views_.Clear(); },
                 [&](const BoundAttach&) { views_.Clear(); },
                 [&](const ast::Detach&) { views_.Clear(); },
                 [](const auto&) {},
             },
             statement);
}

}  // namespace bowstring
