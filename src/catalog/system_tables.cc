#include "catalog/system_tables.h"

#include <set>

#include <arrow/table.h>

#include "binder/builder.h"
#include "catalog/catalog_resolver.h"
#include "common/collections.h"
#include "plan/table_rules.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// A failure that says nothing about the table.
bool IsTransient(const Status& status) {
  return status.IsOutOfMemory() || status.IsCancelled() ||
         (status.IsIOError() && Diagnostic::From(status).code == ErrorCode::kIoError);
}

std::vector<std::string> RowAbout(const TableEntry& entry, std::vector<std::string> facts) {
  facts.insert(facts.begin(), {entry.name.catalog, entry.name.schema, entry.name.table});
  return facts;
}

std::vector<std::string> ColumnRow(const TableEntry& entry, int position, const SQLField& field) {
  std::string given, generated;
  if (const auto table = entry.writable()) {
    const TableRules& rules = table->rules();
    if (rules.defaults.contains(position)) given = rules.defaults.at(position).text;
    for (const auto& [column, value] : rules.generated) {
      if (column == position) generated = value.text;
    }
  }
  const auto column = DescribeColumn(field);
  return RowAbout(
      entry, {column[0], std::to_string(position + 1), column[1], column[2], given, generated});
}

// A row for each column of a key, and one for each CHECK.
TextRows ConstraintRows(const std::vector<TableEntry>& entries) {
  TextRows rows;
  for (const TableEntry& entry : entries) {
    const auto table = entry.writable();
    if (table == nullptr) continue;
    for (const TableRules::Key& key : table->rules().keys) {
      for (size_t i = 0; i < key.columns.size(); ++i) {
        rows.push_back(
            RowAbout(entry, {key.name, key.is_primary ? "PRIMARY KEY" : "UNIQUE",
                             table->schema()->field(key.columns[i])->name(), Concat(i + 1), ""}));
      }
    }
    for (const auto& [name, condition] : table->rules().checks)
      rows.push_back(RowAbout(entry, {name, "CHECK", "", "1", condition.text}));
  }
  return rows;
}

TextRows ViewRows(const std::vector<TableEntry>& entries) {
  TextRows rows;
  for (const TableEntry& entry : entries) {
    if (!entry.is_view()) continue;
    std::string text;
    if (const auto* view = std::get_if<SqlView>(&entry.content); view && view->source) {
      const Span span = view->query->span;
      text = view->source->substr(span.begin, span.end - span.begin);
    }
    rows.push_back(RowAbout(entry, {text}));
  }
  return rows;
}

}  // namespace

Result<Relation> MakeTextTable(const std::vector<std::string>& columns, const TextRows& rows,
                               Qualifier name, const std::set<std::string>& optional) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns.size(); ++i) {
    const LogicalType type =
        columns[i] == "ordinal_position" ? LogicalType::Integer() : LogicalType::Varchar();
    const auto cells = Map(rows, [&](const auto& row) { return StringRef(row[i]); });
    ASSIGN_OR_RETURN(Vector values, CastVector(Vector::Wrap(PhysicalType::kString, cells.size(),
                                                            cells.data(), nullptr),
                                               LogicalType::Varchar(), type, {}));
    if (optional.contains(columns[i])) {
      std::vector<RowIndex> present = AllRows(rows.size());
      std::ranges::replace_if(present, [&](RowIndex row) { return rows[row][i].empty(); }, kNoRow);
      values = TakeOrNull(values, present);
    }
    ASSIGN_OR_RETURN(arrays.emplace_back(), ToArrow(values, type));
    fields.push_back(arrow::field(columns[i], type.ToArrow()));
  }
  ASSIGN_OR_RETURN(const auto table,
                   MemoryTable::Make(arrow::Table::Make(arrow::schema(fields), arrays)));
  return Builder::Scan(table, std::move(name));
}

std::vector<std::string> DescribeColumn(const SQLField& field) {
  return {field.name(), field.logical_type().name(), field.field()->nullable() ? "YES" : "NO"};
}

Result<Relation> CatalogResolver::Describe(const Relation& relation) const {
  return MakeTextTable({"column_name", "column_type", "null"},
                       Map(relation.Visible(), DescribeColumn));
}

Result<Relation> CatalogResolver::InformationSchema(const std::string& table) {
  const Qualifier name{"bowstring", std::string(kInformationSchema), table};
  ASSIGN_OR_RETURN(const std::vector<Qualifier> provided, catalog_.OutsideTables());
  if (table == "schemata") {
    std::set<std::vector<std::string>> schemas;
    for (const auto& places : {catalog_.Schemas(), provided}) {
      for (const Qualifier& place : places) schemas.insert({place.catalog, place.schema});
    }
    return MakeTextTable({"catalog_name", "schema_name"}, {schemas.begin(), schemas.end()}, name);
  }
  std::vector<TableEntry> entries = catalog_.Tables();
  if (table == "tables") {
    for (const Qualifier& place : provided) entries.push_back({place});
    return MakeTextTable(
        {"table_catalog", "table_schema", "table_name", "table_type"},
        Map(entries,
            [](const TableEntry& t) { return RowAbout(t, {t.is_view() ? "VIEW" : "BASE TABLE"}); }),
        name);
  }
  if (table == "views") {
    return MakeTextTable({"table_catalog", "table_schema", "table_name", "view_definition"},
                         ViewRows(entries), name, {"view_definition"});
  }
  if (table != "columns" && table != "constraints") {
    return Error(ErrorCode::kUnknownTable, "information_schema has no table ", Quoted(table))
        .Detail("it has schemata, tables, views, columns and constraints")
        .ToStatus();
  }
  for (const Qualifier& place : provided) {
    const auto entry = catalog_.Find(ToName({place.catalog, place.schema, place.table}));
    if (entry.ok()) entries.push_back(*entry);
  }
  if (table == "constraints") {
    return MakeTextTable({"table_catalog", "table_schema", "table_name", "constraint_name",
                          "constraint_type", "key_column", "ordinal_position", "check_clause"},
                         ConstraintRows(entries), name,
                         {"constraint_name", "key_column", "check_clause"});
  }
  TextRows rows;
  for (const TableEntry& entry : entries) {
    // A view whose table is gone, or a file that is, has no columns to list.
    const Result<Relation> relation = Open(entry);
    if (IsTransient(relation.status())) return relation.status();
    for (int i = 0; relation.ok() && i < relation->names.num_fields(); ++i)
      rows.push_back(ColumnRow(entry, i, relation->names.field(i)));
  }
  return MakeTextTable(
      {"table_catalog", "table_schema", "table_name", "column_name", "ordinal_position",
       "data_type", "is_nullable", "column_default", "generation_expression"},
      rows, name, {"column_default", "generation_expression"});
}

}  // namespace bowstring
