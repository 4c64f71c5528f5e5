#include "statements/show_functions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "binder/builder.h"
#include "bowstring/secrets.h"
#include "catalog/system_tables.h"
#include "common/collections.h"
#include "functions/registry.h"
#include "functions/session_state.h"
#include "functions/user_functions.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

// These are not in the registry, as the planner handles them.
constexpr auto kTableFunctionDocs = std::to_array<FunctionDoc>({
    {"generate_series", "generate_series([start, ]stop[, step])", "A row for each step to `stop`."},
    {"json_each", "json_each(json[, path])", "A row for each member or element of a document."},
    {"json_tree", "json_tree(json[, path])", "A row for each value in a document, at any depth."},
    {"query", "query('text')", "The rows of the query that has this text."},
    {"query_table", "query_table('name'); query_table(['name', ...][, by_name])",
     "The table or view of that name, or the rows of all of them."},
    {"range", "range([start, ]stop[, step])", "A row for each step before `stop`."},
    {"read_arrow read_ipc", "read_arrow(paths, options...)", "The rows of Arrow IPC files."},
    {"read_csv read_csv_auto", "read_csv(paths, options...)", "The rows of CSV files."},
    {"read_file", "read_file(paths, options...)", "The rows of files, in the format they have."},
    {"read_json read_json_auto read_ndjson", "read_json(paths, options...)",
     "The rows of JSON files."},
    {"read_parquet", "read_parquet(paths, options...)", "The rows of Parquet files."},
    {"read_xlsx read_excel", "read_xlsx(paths, options...)",
     "The rows of a sheet of Excel workbooks."},
    {"repeat", "repeat(value, count)", "So many rows with the value."},
    {"repeat_row", "repeat_row(value, ..., num_rows := count)", "So many rows with the values."},
    {"unnest explode", "unnest(l, ...)", "A row for each element, and a column for each list."},
});

std::string_view KindName(FunctionKind kind) {
  constexpr std::array kNames = {"scalar", "aggregate", "window"};
  return kNames.at(static_cast<size_t>(kind));
}

// A row for each of its names.
void AddFunctionRows(const FunctionDoc& doc, std::string_view kind, TextRows* rows) {
  const std::vector<std::string_view> names = doc.AllNames();
  for (const std::string_view name : names) {
    rows->push_back({std::string(name), std::string(kind),
                     std::string(name == names[0] ? "" : names[0]), std::string(doc.signature),
                     std::string(doc.description)});
  }
}

void AddBuiltInFunctions(TextRows* rows) {
  const FunctionRegistry& registry = FunctionRegistry::BuiltIn();
  for (const FunctionEntry& entry : registry.entries())
    AddFunctionRows(entry.doc, KindName(entry.kind), rows);
  for (const FunctionDoc& doc : Binder::SpecialFormDocs()) AddFunctionRows(doc, "scalar", rows);
  for (const FunctionDoc& doc : kTableFunctionDocs) AddFunctionRows(doc, "table", rows);
}

void AddSessionFunctions(const BindContext& statement, const TableFunctions& table_functions,
                         TextRows* rows) {
  constexpr const char* kOwn = "A function of the program's.";
  for (const auto& [name, overloads] : *statement.user_functions) {
    const char* kind = overloads.front()->scalar ? "scalar" : "aggregate";
    rows->push_back({name, kind, "", SignaturesOf(overloads), kOwn});
  }
  for (const auto& [name, function] : table_functions)
    rows->push_back({name, "table", "", QuoteIfNeeded(name) + "(...)", kOwn});
  for (const auto& [key, macro] : statement.session().definitions->all()) {
    const std::vector<std::string> name = ShortestName(macro->name);
    for (const ast::MacroOverload& overload : macro->overloads) {
      rows->push_back({JoinTexts(name, "."), overload.query ? "table macro" : "macro", "",
                       JoinNameParts(name) + MaskSecrets(overload.parameters_text),
                       MaskSecrets(overload.body_text)});
    }
  }
}

}  // namespace

TextRows FunctionRows(const BindContext& statement, const TableFunctions& table_functions) {
  TextRows rows;
  AddBuiltInFunctions(&rows);
  AddSessionFunctions(statement, table_functions, &rows);
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return std::string_view(row[0]); });
  return rows;
}

Result<BoundStatement> Bind(const ast::ShowFunctions& show, const StatementContext& context) {
  const TextRows rows =
      FunctionRows(context.environment.context, *context.resolver->names().table_functions);
  ASSIGN_OR_RETURN(Relation table,
                   MakeTextTable({"name", "kind", "alias_of", "signature", "description"}, rows));
  if (show.pattern) {
    ASSIGN_OR_RETURN(const ExprPtr matches, MakeCall("ilike",
                                                     {MakeColumn(table.names.field(0)),
                                                      MakeLiteral(Value::String(*show.pattern))},
                                                     {}));
    table.plan = MakeFilter(table.plan, {matches});
  }
  return BoundSelect{{std::move(table)}};
}

}  // namespace bowstring
