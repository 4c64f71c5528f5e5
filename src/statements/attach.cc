#include "statements/attach.h"

#include "catalog/system_tables.h"
#include "common/collections.h"
#include "lake/delta/cleanup.h"
#include "runtime/cancellation.h"
#include "statements/copy.h"
#include "statements/retry.h"

namespace bowstring {
namespace {

// The one that is named, or else all.
Result<std::vector<TableEntry>> FindTables(const Catalog& catalog, const Name& name) {
  if (!name.empty())
    return TryMap(std::array{name}, [&](const Name& own) { return catalog.Find(own); });
  ASSIGN_OR_RETURN(std::vector<Qualifier> names, catalog.StoredTables());
  std::erase_if(names,
                [&](const Qualifier& own) { return catalog.DatabaseOf(own)->is_read_only(); });
  return TryMap(names, [&](const Qualifier& own) {
    return catalog.Find(ToName({own.catalog, own.schema, own.table}));
  });
}

}  // namespace

Result<BoundStatement> Bind(const ast::Attach& attach, const StatementContext& context) {
  ASSIGN_OR_RETURN(const FileOptions given, BindFileOptions(attach.options, context));
  OptionReader options(given);
  const bool is_read_only = options.Flag("read_only").value_or(false);
  options.Choice("type", {"delta"});
  RETURN_IF_ERROR(options.Finish("ATTACH"));
  if (attach.path == ":memory:" && attach.name)
    return ast::CreateCatalog{*attach.name, attach.if_not_exists};
  ASSIGN_OR_RETURN(
      delta::DatabasePtr database,
      delta::Database::Open(attach.path, context.resolver->file_access(), is_read_only));
  Identifier name = attach.name.value_or(Identifier{PathPattern::AliasOf(database->root(), true)});
  // A folder that happens to have this name must not take the session's tables.
  if (!attach.name && EqualsIgnoreCase(name.text, kDefaultCatalog)) {
    return Error(ErrorCode::kAlreadyExists, "catalog ", name.text, " already exists")
        .Hint("give it another name with AS")
        .ToStatus();
  }
  return BoundAttach{std::move(name), std::move(database), attach.if_not_exists};
}

Result<BoundStatement> Bind(const ast::Detach& detach, const StatementContext&) {
  return BoundStatement(detach);
}

// Any other table needs no upkeep.
Result<BoundStatement> Bind(const ast::Upkeep& upkeep, const StatementContext& context) {
  ASSIGN_OR_RETURN(const auto entries, FindTables(context.session.catalog(), upkeep.table));
  BoundUpkeep bound{upkeep};
  for (const TableEntry& entry : entries) {
    if (const delta::DeltaTablePtr stored = entry.stored()) {
      RETURN_IF_ERROR(stored->CheckWritable());
      bound.tables.push_back(stored);
    } else if (entry.writable() == nullptr) {
      return Error(ErrorCode::kNotSupported, JoinNameParts(upkeep.table),
                   " is no table of an attached folder")
          .At(SpanOf(upkeep.table))
          .ToStatus();
    }
  }
  return bound;
}

Status Execute(const BoundAttach& attach, Attempt* attempt) {
  return DryRun(attach, attempt->session());
}

Status DryRun(const BoundAttach& attach, const Session& clone) {
  return clone.catalog().Attach(attach.name, attach.database, attach.if_not_exists);
}

Status Execute(const ast::Detach& detach, Attempt* attempt) {
  return DryRun(detach, attempt->session());
}

Status DryRun(const ast::Detach& detach, const Session& clone) {
  return clone.catalog().Detach(detach.name, detach.if_exists);
}

Result<StatementResult> Execute(const BoundUpkeep& upkeep, Attempt*) {
  constexpr int64_t kMillisPerHour = 3'600'000;
  const ast::Upkeep& written = upkeep.written;
  std::optional<int64_t> retention;
  if (written.retained_hours) retention = *written.retained_hours * kMillisPerHour;
  TextRows listed;
  for (const delta::DeltaTablePtr& table : upkeep.tables) {
    if (written.kind == ast::Upkeep::Kind::kOptimize) {
      ASSIGN_OR_RETURN(const auto writer, table->StartWriter(*CurrentQuery::Get()));
      RETURN_IF_ERROR(writer->Optimize());
      continue;
    }
    ASSIGN_OR_RETURN(const auto paths, delta::FindObsoleteFiles(table->location(), retention));
    if (!written.is_dry_run) RETURN_IF_ERROR(delta::RemoveFiles(table->location(), paths));
    for (const std::string& path : paths) listed.push_back({path});
  }
  if (!written.is_dry_run) return StatementResult();
  ASSIGN_OR_RETURN(Relation rows, MakeTextTable({"path"}, listed));
  return StatementResult(BoundQuery{std::move(rows)});
}

Status DryRun(const BoundUpkeep&, const Session&) { return Status::OK(); }

}  // namespace bowstring
