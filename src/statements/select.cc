#include "statements/select.h"

#include "catalog/system_tables.h"
#include "common/collections.h"
#include "common/strings.h"
#include "plan/graphviz.h"
#include "sql/planner.h"
#include "statements/lineage.h"
#include "statements/query_definition.h"
#include "statements/run_query.h"

namespace bowstring {
namespace {

Result<BoundStatement> SelectText(const std::vector<std::string>& columns, const TextRows& rows) {
  ASSIGN_OR_RETURN(Relation table, MakeTextTable(columns, rows));
  return BoundSelect{{std::move(table)}};
}

// The shell knows this table by its name, and prints its lines without a box.
Result<Relation> PlanLines(const Result<std::string>& text) {
  RETURN_IF_ERROR(text);
  const std::string_view lines = std::string_view(*text).substr(0, text->size() - 1);
  return MakeTextTable({"plan"},
                       Map(SplitText(lines, '\n'),
                           [](std::string_view line) { return std::vector(1, std::string(line)); }),
                       {"", "explain", "plan"});
}

Result<Relation> ExplainRows(const BoundExplain& explain, Attempt* attempt) {
  using Subject = ast::Explain::Subject;
  if (explain.subject != Subject::kLineage) {
    const ExplainAs text =
        explain.subject == Subject::kRun ? ExplainAs::kAnalyzed : ExplainAs::kText;
    return PlanLines(
        ExplainQuery(attempt, explain.query, explain.as_graphviz ? ExplainAs::kGraphviz : text));
  }
  ASSIGN_OR_RETURN(const auto lineage, LineageOf(attempt->session(), explain.query));
  if (explain.as_graphviz) return PlanLines(DrawLineage(lineage));
  return MakeTextTable({"column_name", "sources"}, Map(lineage, [](const ColumnLineage& column) {
                         return std::vector{column.name, JoinTexts(SourceTexts(column.sources))};
                       }));
}

}  // namespace

Result<BoundStatement> Bind(const ast::QueryStatement& statement, const StatementContext& context) {
  ASSIGN_OR_RETURN(BoundQuery query,
                   BindQuery({statement.query, context.environment}, context.resolver));
  return BoundSelect{std::move(query)};
}

Result<BoundStatement> Bind(const ast::ShowTables& show, const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(const Qualifier schema, catalog.LocateSchema(show.schema));
  ASSIGN_OR_RETURN(std::vector<Qualifier> tables, catalog.OutsideTables(schema.catalog));
  for (const TableEntry& entry : catalog.Tables()) tables.push_back(entry.name);
  TextRows rows;
  for (const Qualifier& name : tables) {
    if (name.catalog == schema.catalog && EqualsIgnoreCase(name.schema, schema.schema))
      rows.push_back({name.table});
  }
  return SelectText({"name"}, rows);
}

Result<BoundStatement> Bind(const ast::ShowSetting& show, const StatementContext& context) {
  TextRows rows;
  for (const std::string& name :
       show.name ? std::vector{FoldCase(show.name->text)} : SessionOptions::Names()) {
    ASSIGN_OR_RETURN(const std::string value, context.session.options().Get(name));
    rows.push_back({name, value});
  }
  return SelectText({"name", "value"}, rows);
}

Result<BoundStatement> Bind(const ast::Explain& explain, const StatementContext& context) {
  ASSIGN_OR_RETURN(Relation query,
                   SqlPlanner(context.resolver, context.environment).Plan(*explain.query));
  return BoundExplain{std::move(query), explain.subject, explain.as_graphviz};
}

Result<BoundQuery> Execute(const BoundSelect& select, Attempt*) { return BoundQuery(select.query); }

Result<BoundQuery> Execute(const BoundExplain& explain, Attempt* attempt) {
  ASSIGN_OR_RETURN(Relation rows, ExplainRows(explain, attempt));
  return BoundQuery{std::move(rows)};
}

// Names that clash fail a query only when it runs, as a further step of its frame may mend them.
Status DryRun(const BoundSelect& select, const Session& clone) {
  return clone.OutputOf(select.query.relation).status();
}

Status DryRun(const BoundExplain&, const Session&) { return Status::OK(); }

}  // namespace bowstring
