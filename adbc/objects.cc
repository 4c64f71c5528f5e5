#include "objects.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <arrow-adbc/adbc.h>
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/scalar.h>

#include "errors.h"

namespace bowstring::adbc {
namespace {

using arrow::field;
using arrow::int16;
using arrow::int32;
using arrow::utf8;

std::shared_ptr<arrow::DataType> ListOf(const arrow::FieldVector& fields) {
  return arrow::list(arrow::struct_(fields));
}

// As ADBC prescribes it.
std::shared_ptr<arrow::DataType> CatalogType() {
  const auto columns = ListOf({
      field("column_name", utf8(), false),
      field("ordinal_position", int32()),
      field("remarks", utf8()),
      field("xdbc_data_type", int16()),
      field("xdbc_type_name", utf8()),
      field("xdbc_column_size", int32()),
      field("xdbc_decimal_digits", int16()),
      field("xdbc_num_prec_radix", int16()),
      field("xdbc_nullable", int16()),
      field("xdbc_column_def", utf8()),
      field("xdbc_sql_data_type", int16()),
      field("xdbc_datetime_sub", int16()),
      field("xdbc_char_octet_length", int32()),
      field("xdbc_is_nullable", utf8()),
      field("xdbc_scope_catalog", utf8()),
      field("xdbc_scope_schema", utf8()),
      field("xdbc_scope_table", utf8()),
      field("xdbc_is_autoincrement", arrow::boolean()),
      field("xdbc_is_generatedcolumn", arrow::boolean()),
  });
  const auto usages =
      ListOf({field("fk_catalog", utf8()), field("fk_db_schema", utf8()),
              field("fk_table", utf8(), false), field("fk_column_name", utf8(), false)});
  const auto constraints =
      ListOf({field("constraint_name", utf8()), field("constraint_type", utf8(), false),
              field("constraint_column_names", arrow::list(utf8()), false),
              field("constraint_column_usage", usages)});
  const auto tables =
      ListOf({field("table_name", utf8(), false), field("table_type", utf8(), false),
              field("table_columns", columns), field("table_constraints", constraints)});
  const auto schemas = ListOf({field("db_schema_name", utf8()), field("db_schema_tables", tables)});
  return arrow::struct_({field("catalog_name", utf8()), field("catalog_db_schemas", schemas)});
}

// A level's query gives the names of an object's parents, then its own name, then more about it.
// Its columns are named after the fields that they fill.
struct Level {
  std::string_view query;
  // The field that lists the objects of the next level.
  std::string_view children;
};

constexpr Level kLevels[] = {
    {R"(SELECT DISTINCT catalog_name FROM bowstring.information_schema.schemata
        WHERE catalog_name ILIKE $1 ORDER BY catalog_name ASC)",
     "catalog_db_schemas"},
    {R"(SELECT catalog_name, schema_name AS db_schema_name
        FROM bowstring.information_schema.schemata
        WHERE schema_name ILIKE $1 ORDER BY schema_name ASC)",
     "db_schema_tables"},
    {R"(SELECT table_catalog, table_schema, table_name, table_type
        FROM bowstring.information_schema.tables
        WHERE table_name ILIKE $1 ORDER BY table_name ASC)",
     "table_columns"},
    {R"(SELECT table_catalog, table_schema, table_name, column_name, ordinal_position,
               data_type AS xdbc_type_name, is_nullable AS xdbc_is_nullable,
               CAST(is_nullable = 'YES' AS SMALLINT) AS xdbc_nullable
        FROM bowstring.information_schema.columns
        WHERE column_name ILIKE $1 ORDER BY ordinal_position ASC)",
     ""},
};

// In ADBC's patterns a backslash is an ordinary character.
std::string LikePattern(const char* pattern) {
  std::string escaped;
  for (const char c : std::string_view(pattern == nullptr ? "%" : pattern))
    escaped.append(c == '\\' ? 2 : 1, c);
  return escaped;
}

std::string TextAt(const arrow::Array& column, int64_t row) {
  return static_cast<const arrow::StringArray&>(column).GetString(row);
}

bool HasWantedType(const arrow::RecordBatch& objects, int64_t row, const char* const* wanted) {
  const auto types = objects.GetColumnByName("table_type");
  if (types == nullptr || wanted == nullptr) return true;
  while (*wanted != nullptr && TextAt(*types, row) != *wanted) ++wanted;
  return *wanted != nullptr;
}

using Path = std::vector<std::string>;

// The objects of each level, from the catalogs down.
class Tree {
 public:
  arrow::Status AddLevel(SessionContext* session, const char* pattern,
                         const char* const* table_types) {
    const size_t depth = levels_.size();
    const Parameters parameters{.positional = {arrow::MakeScalar(LikePattern(pattern))}};
    ARROW_ASSIGN_OR_RAISE(const auto table,
                          session->Sql(kLevels[depth].query, parameters).Collect());
    ARROW_ASSIGN_OR_RAISE(const auto objects, table->CombineChunksToBatch());
    for (int64_t row = 0; row < objects->num_rows(); ++row) {
      Path parent;
      for (size_t i = 0; i < depth; ++i) parent.push_back(TextAt(*objects->column(i), row));
      if (HasWantedType(*objects, row, table_types)) children_[parent].push_back(row);
    }
    levels_.push_back(objects);
    return arrow::Status::OK();
  }

  arrow::Status AppendChildren(const Path& parent, arrow::ArrayBuilder* structs) const {
    const auto rows = children_.find(parent);
    if (rows == children_.end()) return arrow::Status::OK();
    const arrow::FieldVector fields = structs->type()->fields();
    for (const int64_t row : rows->second) {
      ARROW_RETURN_NOT_OK(static_cast<arrow::StructBuilder*>(structs)->Append());
      for (int i = 0; i < structs->num_children(); ++i)
        ARROW_RETURN_NOT_OK(AppendField(parent, row, fields[i]->name(), structs->child(i)));
    }
    return arrow::Status::OK();
  }

 private:
  arrow::Status AppendField(const Path& parent, int64_t row, const std::string& name,
                            arrow::ArrayBuilder* values) const {
    const size_t depth = parent.size();
    const arrow::RecordBatch& objects = *levels_[depth];
    if (const auto column = objects.GetColumnByName(name))
      return values->AppendArraySlice(*column->data(), row, 1);
    // What lies below the depth that was asked for is null, not empty.
    if (values->type()->id() != arrow::Type::LIST || depth + 1 == levels_.size())
      return values->AppendNull();
    auto* list = static_cast<arrow::ListBuilder*>(values);
    ARROW_RETURN_NOT_OK(list->Append());
    if (name != kLevels[depth].children) return arrow::Status::OK();
    Path path = parent;
    path.push_back(TextAt(*objects.column(depth), row));
    return AppendChildren(path, list->value_builder());
  }

  arrow::RecordBatchVector levels_;
  // Rows of the level below the path.
  std::map<Path, std::vector<int64_t>> children_;
};

}  // namespace

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ListObjects(SessionContext session,
                                                               const ObjectFilter& filter) {
  if (filter.depth < ADBC_OBJECT_DEPTH_ALL || filter.depth > ADBC_OBJECT_DEPTH_TABLES)
    return Failure(ErrorCode::kInvalidArgument,
                   "there is no depth " + std::to_string(filter.depth));
  const char* const patterns[] = {filter.catalog, filter.schema, filter.table, filter.column};
  const int levels = filter.depth == ADBC_OBJECT_DEPTH_ALL ? std::size(kLevels) : filter.depth;
  Tree tree;
  for (int level = 0; level < levels; ++level)
    ARROW_RETURN_NOT_OK(tree.AddLevel(&session, patterns[level], filter.table_types));
  ARROW_ASSIGN_OR_RAISE(const auto catalogs, arrow::MakeBuilder(CatalogType()));
  ARROW_RETURN_NOT_OK(tree.AppendChildren({}, catalogs.get()));
  ARROW_ASSIGN_OR_RAISE(const auto array, catalogs->Finish());
  return arrow::RecordBatch::FromStructArray(array);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> TableTypes() {
  arrow::StringBuilder builder;
  ARROW_RETURN_NOT_OK(builder.AppendValues({"BASE TABLE", "VIEW"}));
  ARROW_ASSIGN_OR_RAISE(const auto types, builder.Finish());
  return arrow::RecordBatch::Make(arrow::schema({field("table_type", utf8(), false)}),
                                  types->length(), {types});
}

}  // namespace bowstring::adbc
