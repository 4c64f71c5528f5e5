#include "catalog/system_tables.h"

#include <set>

#include <arrow/table.h>

#include "binder/builder.h"
#include "catalog/catalog_resolver.h"
#include "common/collections.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// A failure that says nothing about the table.
bool IsTransient(const Status& status) {
  return status.IsOutOfMemory() || status.IsCancelled() ||
         (status.IsIOError() && Diagnostic::From(status).code == ErrorCode::kIoError);
}

}  // namespace

Result<Relation> MakeTextTable(const std::vector<std::string>& columns, const TextRows& rows,
                               Qualifier name) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns.size(); ++i) {
    const LogicalType type =
        columns[i] == "ordinal_position" ? LogicalType::Integer() : LogicalType::Varchar();
    const auto cells = Map(rows, [&](const auto& row) { return StringRef(row[i]); });
    ASSIGN_OR_RETURN(
        const Vector values,
        CastVector(Vector::Wrap(PhysicalType::kString, cells.size(), cells.data(), nullptr),
                   LogicalType::Varchar(), type, {}));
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
    return MakeTextTable({"table_catalog", "table_schema", "table_name", "table_type"},
                         Map(entries,
                             [](const TableEntry& t) {
                               return std::vector<std::string>{t.name.catalog, t.name.schema,
                                                               t.name.table,
                                                               t.is_view() ? "VIEW" : "BASE TABLE"};
                             }),
                         name);
  }
  if (table != "columns") {
    return Error(ErrorCode::kUnknownTable, "information_schema has no table ", Quoted(table))
        .Detail("it has schemata, tables and columns")
        .ToStatus();
  }
  for (const Qualifier& place : provided) {
    const auto entry = catalog_.Find(ToName({place.catalog, place.schema, place.table}));
    if (entry.ok()) entries.push_back(*entry);
  }
  TextRows rows;
  for (const TableEntry& entry : entries) {
    // A view whose table is gone, or a file that is, has no columns to list.
    const Result<Relation> relation = Open(entry);
    if (IsTransient(relation.status())) return relation.status();
    for (int i = 0; relation.ok() && i < relation->names.num_fields(); ++i) {
      const auto column = DescribeColumn(relation->names.field(i));
      rows.push_back({entry.name.catalog, entry.name.schema, entry.name.table, column[0],
                      std::to_string(i + 1), column[1], column[2]});
    }
  }
  return MakeTextTable({"table_catalog", "table_schema", "table_name", "column_name",
                        "ordinal_position", "data_type", "is_nullable"},
                       rows, name);
}

}  // namespace bowstring
