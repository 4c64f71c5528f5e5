#include "tools/completion_items.h"

#include "binder/definitions.h"
#include "common/collections.h"
#include "common/strings.h"
#include "statements/show_functions.h"

namespace bowstring {
namespace {

// The columns of a table that a fault has left unknown have no type.
std::string TypeOf(const SQLField& column) {
  return IsNull(column.logical_type()) ? "" : column.logical_type().name();
}

std::string TypeAndRelation(const SQLField& column) {
  if (column.qualifier() == nullptr || column.qualifier()->table.empty()) return TypeOf(column);
  const std::string type = TypeOf(column);
  return Concat(type, type.empty() ? "in " : " in ", QuoteIfNeeded(column.qualifier()->table));
}

// Without the default catalog and schema.
std::string ShortestText(const Qualifier& name) {
  std::vector parts = {name.catalog, name.schema, name.table};
  if (name.schema == kDefaultSchema) parts.erase(parts.begin() + 1);
  if (name.catalog == kDefaultCatalog) parts.erase(parts.begin());
  return JoinNameParts(parts);
}

// The name of another catalog stands for its default schema too.
bool IsInSchema(const Qualifier& name, NameParts schema) {
  const auto is = [&](const std::string& own, size_t part) {
    return EqualsIgnoreCase(own, schema[part].text);
  };
  if (schema.size() == 2) return is(name.catalog, 0) && is(name.schema, 1);
  if (schema.size() != 1) return false;
  return name.catalog == kDefaultCatalog ? is(name.schema, 0)
                                         : is(name.catalog, 0) && name.schema == kDefaultSchema;
}

}  // namespace

CompletionItems::CompletionItems(const Session& session, std::string_view word)
    : session_(session),
      word_(FoldCase(word)),
      is_upper_case_(word.empty() || (word[0] >= 'A' && word[0] <= 'Z')) {}

bool CompletionItems::Fits(std::string_view name) const {
  return !name.empty() && name != kUnknownColumns && FoldCase(name).starts_with(word_);
}

void CompletionItems::Add(Kind kind, const std::string& name, std::string detail,
                          std::string text) {
  if (!Fits(name)) return;
  if (text.empty()) text = QuoteIfNeeded(name);
  if (seen_.insert(Concat(static_cast<int>(kind), " ", text)).second)
    items_.push_back({std::move(text), kind, std::move(detail), name});
}

void CompletionItems::AddScope(const CursorScope& scope) {
  const LookupContext& here = scope.here;
  for (size_t depth = 0; depth < here.scopes.size(); ++depth) {
    const bool has_parameters = depth == 0 || depth == scope.macro_depth;
    const SQLSchema& columns = here.scopes[depth].columns;
    for (int i = 0; i < columns.num_fields(); ++i) {
      const SQLField& column = columns.field(i);
      // The sides of a merged key come after their qualifiers.
      if (!Fits(column.name()) || column.reach().needs_qualifier) continue;
      if (const auto text = here.Spell({depth, i})) {
        Add(has_parameters ? Kind::kParameter : Kind::kColumn, column.name(),
            has_parameters ? TypeOf(column) : TypeAndRelation(column), *text);
      }
    }
  }
  for (const SQLField& alias : scope.aliases) Add(Kind::kAlias, alias.name(), TypeOf(alias));
  for (size_t depth = 1; depth < here.scopes.size(); ++depth) {
    if (depth == scope.macro_depth) continue;
    for (const SQLField& column : here.scopes[depth].columns.fields()) {
      if (const auto& qualifier = column.qualifier())
        Add(Kind::kQualifier, qualifier->table, qualifier->hides);
    }
  }
}

bool CompletionItems::AddMembers(const CursorScope& scope) {
  const Name& qualifier = scope.qualifier;
  const bool is_struct = scope.structure && scope.structure->id() == TypeId::kStruct;
  for (size_t depth = 0; depth < scope.here.scopes.size() && !qualifier.empty(); ++depth) {
    const SQLSchema& columns = scope.here.scopes[depth].columns;
    bool is_relation = false;
    for (const SQLField& column : columns.fields()) {
      if (column.qualifier() && IsInSchema(*column.qualifier(), qualifier))
        Add(Kind::kQualifier, column.qualifier()->table);
      if (!IsQualifiedBy(column, qualifier)) continue;
      is_relation = true;
      Add(Kind::kColumn, column.name(), TypeAndRelation(column));
    }
    // A struct of that name is the second reading here, and hides a relation further out.
    if (Read(columns, qualifier).kind == NameReading::Kind::kColumn && is_struct) break;
    if (is_relation) return true;
  }
  if (!is_struct) return !items_.empty();
  for (const LogicalType::Field& field : scope.structure->fields())
    Add(Kind::kField, field.name, field.type.name());
  return true;
}

void CompletionItems::AddColumns(std::span<const SQLField> columns) {
  for (const SQLField& column : columns) Add(Kind::kColumn, column.name(), TypeAndRelation(column));
}

void CompletionItems::AddCtes(std::span<const std::string> names) {
  for (const std::string& name : names) Add(Kind::kTable, name, "CTE");
}

void CompletionItems::AddFromCatalog(Kind kind, const Qualifier& name, NameParts schema,
                                     std::string detail) {
  if (!Fits(name.table) || (!schema.empty() && !IsInSchema(name, schema))) return;
  Add(kind, name.table, std::move(detail), schema.empty() ? ShortestText(name) : "");
}

void CompletionItems::AddTables(NameParts schema) {
  const Catalog& catalog = session_.catalog();
  for (const TableEntry& entry : catalog.Tables())
    AddFromCatalog(Kind::kTable, entry.name, schema, entry.is_view() ? "view" : "table");
  // Listing another catalog can be slow, so that waits until it is named.
  const Result<Qualifier> place = catalog.LocateSchema(schema);
  if (!place.ok()) return;
  for (const Qualifier& name : catalog.OutsideTables(place->catalog).ValueOr({}))
    AddFromCatalog(Kind::kTable, name, schema, "table");
}

void CompletionItems::AddSchemas(NameParts catalog) {
  for (const Qualifier& name : session_.catalog().Schemas()) {
    const std::string_view owner =
        catalog.empty() ? std::string_view(kDefaultCatalog) : catalog[0].text;
    if (catalog.size() < 2 && EqualsIgnoreCase(name.catalog, owner))
      Add(Kind::kSchema, name.schema, "schema");
    if (catalog.empty()) Add(Kind::kSchema, name.catalog, "catalog");
  }
}

void CompletionItems::AddDefinitions(ast::DefinitionKind kind, NameParts schema) {
  const auto definitions = session_.catalog().definitions();
  for (const auto& [key, definition] : definitions->all()) {
    if (definition->kind != kind) continue;
    if (kind == ast::DefinitionKind::kType) {
      AddFromCatalog(Kind::kKeyword, definition->name, schema, "type");
    } else {
      AddFromCatalog(Kind::kFunction, definition->name, schema, "macro");
    }
  }
}

void CompletionItems::AddFunctions(bool gives_table) {
  for (const std::vector<std::string>& row :
       FunctionRows(session_.MakeEnvironment().context, *session_.table_functions())) {
    const std::string& name = row[0];
    const std::string& kind = row[1];
    if (kind.ends_with("macro") || (kind == "table") != gives_table) continue;
    // Without quotes, in which current_date would be a column.
    const bool is_word = std::ranges::all_of(
        name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; });
    if (is_word) Add(Kind::kFunction, name, row[3], name);
  }
}

void CompletionItems::AddKeywords(std::span<const std::string_view> keywords) {
  for (const std::string_view keyword : keywords) {
    const std::string text = is_upper_case_ ? AsciiUpper(keyword) : std::string(keyword);
    Add(Kind::kKeyword, text, "", text);
  }
}

}  // namespace bowstring
