#include "statements/ddl.h"

#include <arrow/table.h>

#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "runtime/cancellation.h"
#include "sql/planner.h"
#include "statements/column_lists.h"
#include "statements/copy.h"
#include "statements/run_query.h"
#include "statements/stored_tables.h"
#include "statements/table_definition.h"

namespace bowstring {
namespace {

using ast::OnConflict;

Result<CreateTarget> BindTarget(const Catalog& catalog, const Name& name, OnConflict on_conflict) {
  ASSIGN_OR_RETURN(Qualifier place, catalog.Locate(name));
  return CreateTarget{std::move(place), on_conflict, SpanOf(name)};
}

// For a name that is taken and is not to be replaced. The rest of the statement is not looked at.
Result<BoundStatement> KeepExisting(const Catalog& catalog, const Qualifier& existing,
                                    const CreateTarget& target) {
  RETURN_IF_ERROR(catalog.IsFree(existing, target.on_conflict, target.span));
  return BoundNoOp{};
}

// What the session would forget must not seem to be stored.
Status NotStored(const char* what, const CreateTarget& target, const char* hint) {
  return Error(ErrorCode::kNotSupported, what, " cannot be stored in a folder of Delta tables")
      .At(target.span)
      .Hint(hint)
      .ToStatus();
}

// Those of its tables that are in attached folders, each once.
Result<std::vector<TableEntry>> StoredTablesOf(const ast::Drop& drop, const Catalog& catalog) {
  std::vector<TableEntry> stored;
  for (const Name& name : drop.kind == ast::ObjectKind::kTable ? drop.names : std::vector<Name>()) {
    const auto entry = catalog.Lookup(name).ValueOr(std::nullopt);
    const delta::DeltaTablePtr table = entry ? entry->stored() : nullptr;
    if (table == nullptr || std::ranges::count(stored, entry->name, &TableEntry::name) > 0)
      continue;
    RETURN_IF_ERROR(table->CheckWritable());
    stored.push_back(*entry);
  }
  return stored;
}

Result<arrow::FieldVector> BindExternalColumns(const std::vector<ast::ColumnDefinition>& columns,
                                               const Environment& environment) {
  for (const ast::ColumnDefinition& column : columns) {
    if (!column.default_value && !column.generated && column.constraints.empty()) continue;
    return Error(ErrorCode::kNotSupported,
                 "a column of an external table can have only a type and NOT NULL")
        .At(column.name.span)
        .ToStatus();
  }
  TableDefinition definition(environment, "");
  RETURN_IF_ERROR(definition.AddColumns(columns));
  return std::move(definition.fields());
}

// The query of CREATE TABLE AS, with the table's names for its columns.
Result<Relation> BindRows(const ast::CreateTable& create, const StatementContext& context) {
  ASSIGN_OR_RETURN(Relation rows,
                   SqlPlanner(context.resolver, context.environment).Plan(*create.query));
  if (create.column_aliases.empty())
    RETURN_IF_ERROR(CheckNoRepeats(rows, ErrorCode::kDuplicateColumn));
  Name names = ColumnNames(rows);
  ASSIGN_OR_RETURN(rows, Builder::Alias(rows, {}, create.column_aliases));
  // The list comes last, so that a repeat is blamed on the name that is easiest to change.
  names.erase(names.begin(), names.begin() + std::ssize(create.column_aliases));
  Extend(&names, create.column_aliases);
  RETURN_IF_ERROR(WithSpan(CheckDistinct(names), create.query->span));
  return rows;
}

Status AddEntry(const Session& session, const CreateTarget& target,
                decltype(TableEntry::content) content) {
  return session.catalog().Add({target.name, std::move(content)}, target.on_conflict, target.span);
}

}  // namespace

Result<BoundStatement> Bind(const ast::CreateTable& create, const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(CreateTarget target, BindTarget(catalog, create.name, create.on_conflict));
  const auto existing = catalog.Lookup(create.name).ValueOr(std::nullopt);
  if (existing && create.on_conflict != OnConflict::kReplace)
    return KeepExisting(catalog, existing->name, target);
  delta::DatabasePtr database = create.temporary ? nullptr : catalog.DatabaseOf(target.name);
  if (database == nullptr && !create.partition_columns.empty()) {
    return Error(ErrorCode::kNotSupported, "only a table of an attached folder has partitions")
        .At(SpanOf(create.partition_columns))
        .ToStatus();
  }
  std::optional<Relation> rows;
  arrow::FieldVector fields;
  std::shared_ptr<const TableRules> rules;
  if (create.query) {
    ASSIGN_OR_RETURN(rows, BindRows(create, context));
    fields = StoredSchema(*rows)->fields();
    for (size_t i = 0; i < create.columns.size(); ++i)
      fields[i] = fields[i]->WithNullable(!create.columns[i].not_null);
  } else {
    TableDefinition definition(context.environment, target.name.table);
    if (database != nullptr) definition.UseDeltaTypes();
    RETURN_IF_ERROR(definition.AddColumns(create.columns));
    for (const ast::Constraint& constraint : create.constraints)
      RETURN_IF_ERROR(definition.AddConstraint(constraint));
    fields = definition.fields();
    rules = std::make_shared<const TableRules>(definition.rules());
  }
  // The fixes of its errors are still to be tried, which needs the name to stay free.
  const NameTrace* trace = context.environment.trace;
  if (trace != nullptr && !trace->errors.empty()) return BoundNoOp{};
  BoundCreateTable bound{std::move(target), arrow::schema(std::move(fields)), std::move(rows),
                         std::move(rules)};
  if (database == nullptr) return bound;
  return BindStored(bound, std::move(database), create.partition_columns, context.environment);
}

Result<BoundStatement> Bind(const ast::CreateExternalTable& create,
                            const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(CreateTarget target, BindTarget(catalog, create.name, create.on_conflict));
  const auto existing = catalog.Lookup(create.name).ValueOr(std::nullopt);
  if (existing && create.on_conflict != OnConflict::kReplace)
    return KeepExisting(catalog, existing->name, target);
  if (catalog.DatabaseOf(target.name) && target.name.catalog != kDefaultCatalog)
    return NotStored("an external table", target, "create it in the default catalog");
  ASSIGN_OR_RETURN(const FileOptions options, BindFileOptions(create.options, context));
  ASSIGN_OR_RETURN(const arrow::FieldVector fields,
                   BindExternalColumns(create.columns, context.environment));
  const auto make = [&](const std::vector<std::string>& paths) {
    return MakeFileSource(paths, std::nullopt, options, context.resolver->file_access(),
                          context.environment.context, {fields, !fields.empty()});
  };
  ASSIGN_OR_RETURN(const auto declared, context.resolver->FindDeclaredFiles({create.location}, make,
                                                                            {{}, options, fields}));
  if (declared) return BoundCreateEntry{std::move(target), declared->content};
  ASSIGN_OR_RETURN(const SourcePtr source, make({create.location}));
  RETURN_IF_ERROR(context.resolver->Open({target.name, source}));
  return BoundCreateEntry{std::move(target), source};
}

Result<BoundStatement> Bind(const ast::CreateView& create, const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(CreateTarget target, BindTarget(catalog, create.name, create.on_conflict));
  if (!create.temporary && catalog.DatabaseOf(target.name))
    return NotStored("a view", target,
                     "for one that lasts for the session, write CREATE TEMP VIEW");
  const SqlView view{create.query, create.column_aliases, context.environment.source};
  const auto existing = catalog.Lookup(create.name).ValueOr(std::nullopt);
  if (NameTrace* trace = context.environment.trace) {
    // A view is planned without a trace wherever it is used.
    ASSIGN_OR_RETURN(Relation rows,
                     SqlPlanner(context.resolver, context.environment).Plan(*create.query));
    trace->definitions.push_back(std::move(rows));
    trace->has_unknown_table |= !trace->errors.empty();
    if (trace->has_unknown_table) return BoundNoOp{};
  }
  if (existing && create.on_conflict != OnConflict::kReplace)
    return KeepExisting(catalog, existing->name, target);
  RETURN_IF_ERROR(context.resolver->Open({target.name, view}));
  if (existing && !existing->is_view()) {
    return Error(ErrorCode::kAlreadyExists, JoinNameParts(create.name),
                 " is a table, which a view does not replace")
        .At(target.span)
        .ToStatus();
  }
  return BoundCreateEntry{std::move(target), view};
}

Result<BoundStatement> Bind(const ast::CreateSchema& create, const StatementContext&) {
  return BoundStatement(create);
}

Result<BoundStatement> Bind(const ast::CreateCatalog& create, const StatementContext&) {
  return BoundStatement(create);
}

Result<BoundStatement> Bind(const ast::Drop& drop, const StatementContext&) {
  return BoundStatement(drop);
}

Status Execute(const BoundCreateTable& create, Attempt* attempt) {
  const auto table = std::make_shared<MemoryTable>(create.schema, create.rules);
  if (create.rows) {
    ASSIGN_OR_RETURN(const auto rows, CollectForTable(attempt, *create.rows, *create.schema));
    RETURN_IF_ERROR(table->Append(*rows, /*is_own=*/true));
  }
  return AddEntry(attempt->session(), create.target, table);
}

Status DryRun(const BoundCreateTable& create, const Session& clone) {
  return AddEntry(clone, create.target, std::make_shared<MemoryTable>(create.schema, create.rules));
}

// The next three touch no rows, so executing one is its dry run in the session itself.

Status Execute(const BoundCreateEntry& create, Attempt* attempt) {
  return DryRun(create, attempt->session());
}

Status DryRun(const BoundCreateEntry& create, const Session& clone) {
  return AddEntry(clone, create.target, create.content);
}

Status Execute(const ast::CreateSchema& create, Attempt* attempt) {
  return DryRun(create, attempt->session());
}

Status DryRun(const ast::CreateSchema& create, const Session& clone) {
  return clone.catalog().AddSchema(create.name, create.if_not_exists);
}

Status Execute(const ast::CreateCatalog& create, Attempt* attempt) {
  return DryRun(create, attempt->session());
}

Status DryRun(const ast::CreateCatalog& create, const Session& clone) {
  return clone.catalog().AddCatalog(create.name, create.if_not_exists);
}

Status Execute(const ast::Drop& drop, Attempt* attempt) {
  Catalog& catalog = attempt->session().catalog();
  ASSIGN_OR_RETURN(const std::vector<TableEntry> stored, StoredTablesOf(drop, catalog));
  RETURN_IF_ERROR(catalog.Drop(drop));
  for (const TableEntry& entry : stored)
    RETURN_IF_ERROR(delta::Database::Drop(entry.stored().get(), *CurrentQuery::Get()));
  return Status::OK();
}

Status DryRun(const ast::Drop& drop, const Session& clone) {
  ASSIGN_OR_RETURN(const std::vector<TableEntry> stored, StoredTablesOf(drop, clone.catalog()));
  RETURN_IF_ERROR(clone.catalog().Drop(drop));
  for (const TableEntry& entry : stored) clone.catalog().HideStored(entry.name);
  return Status::OK();
}

}  // namespace bowstring
