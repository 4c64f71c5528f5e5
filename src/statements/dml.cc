#include "statements/dml.h"

#include <arrow/table.h>

#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "sql/planner.h"
#include "statements/column_lists.h"
#include "statements/copy.h"
#include "statements/run_query.h"

namespace bowstring {
namespace {

using MemoryTablePtr = std::shared_ptr<MemoryTable>;

Result<MemoryTablePtr> FindWritable(const Catalog& catalog, const Name& name) {
  ASSIGN_OR_RETURN(const TableEntry entry, catalog.Find(name));
  if (const auto* table = std::get_if<MemoryTablePtr>(&entry.content)) return *table;
  return Error(ErrorCode::kNotSupported, "rows can be added only to a table in memory, which ",
               JoinNameParts(name), " is not")
      .At(SpanOf(name))
      .ToStatus();
}

// `targets` has the table's column for each of `given`.
Result<BoundStatement> BindInsert(MemoryTablePtr table, const Relation& given,
                                  const std::vector<int>& targets, const Environment& environment) {
  ASSIGN_OR_RETURN(Relation rows, Builder(environment).Assign(given, *table->schema(), targets));
  return BoundInsert{std::move(table), std::move(rows)};
}

}  // namespace

Result<BoundStatement> Bind(const ast::Insert& insert, const StatementContext& context) {
  SqlPlanner planner(context.resolver, context.environment);
  NameTrace* const trace = context.environment.trace;
  const auto found = FindWritable(context.session.catalog(), insert.table);
  if (trace != nullptr)
    trace->has_unknown_table = found.ok() && (*found)->schema()->Equals(*UnknownColumns());
  auto listed =
      found.Map([&](const auto& to) { return FindTargets(*to->schema(), insert.columns, trace); });
  if (trace != nullptr && (!listed.ok() || trace->has_unknown_table)) {
    // The query may have errors of its own.
    if (!listed.ok()) trace->Report(listed.status());
    RETURN_IF_ERROR(planner.Plan(*insert.query));
    return BoundNoOp{};
  }
  ASSIGN_OR_RETURN(std::vector<int> targets, std::move(listed));
  const arrow::Schema& schema = *(*found)->schema();
  Relation rows;
  if (insert.by_name) {
    ASSIGN_OR_RETURN(rows, planner.Plan(*insert.query));
    RETURN_IF_ERROR(CheckNoRepeats(rows, ErrorCode::kDuplicateColumn));
    ASSIGN_OR_RETURN(targets, FindTargets(schema, ColumnNames(rows)));
  } else {
    const auto types =
        Map(targets, [&](int i) { return LogicalType::Of(schema.field(i)->type()); });
    ASSIGN_OR_RETURN(rows, planner.PlanUnlabelled(*insert.query, nullptr, types));
  }
  return WithSpan(BindInsert(*found, rows, targets, planner.environment()), insert.query->span);
}

Result<BoundStatement> Bind(const ast::CopyFrom& copy, const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(const MemoryTablePtr table, FindWritable(catalog, copy.table));
  ASSIGN_OR_RETURN(const std::vector<int> targets, FindTargets(*table->schema(), copy.columns));
  ASSIGN_OR_RETURN(const FileOptions options, BindFileOptions(copy.options, context));
  if (catalog.FindDeclaredFile(copy.path)) return BoundNoOp{};
  const DeclaredColumns declared{Map(targets,
                                     [&](int i) {
                                       const auto& field = table->schema()->field(i);
                                       return arrow::field(
                                           field->name(), LogicalType::Of(field->type()).ToArrow());
                                     }),
                                 true};
  ASSIGN_OR_RETURN(const Relation rows, context.resolver->OpenSource("", [&] {
    return MakeFileSource({copy.path}, std::nullopt, options, context.resolver->file_access(),
                          context.environment.context, declared);
  }));
  return BindInsert(table, rows, targets, context.environment);
}

Status Execute(const BoundInsert& insert, Attempt* attempt) {
  ASSIGN_OR_RETURN(const auto rows, CollectForTable(attempt, insert.rows, *insert.table->schema()));
  return insert.table->Append(*rows);
}

Status DryRun(const BoundInsert&, const Session&) { return Status::OK(); }

}  // namespace bowstring
