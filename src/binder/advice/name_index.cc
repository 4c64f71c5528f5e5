#include "binder/advice/name_index.h"

#include "binder/advice/notes.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

using SymbolKind = Symbol::Kind;

SQLField WithOrigin(const SQLField& column, std::shared_ptr<const Symbol> symbol,
                    std::shared_ptr<const ColumnOrigin> parent = nullptr) {
  auto origin = MakeTreeNode<ColumnOrigin>();
  origin->symbol = std::move(symbol);
  origin->parent = std::move(parent);
  SQLField::Reach reach = column.reach();
  reach.origin = std::move(origin);
  return column.WithReach(std::move(reach));
}

SQLField Declared(const SQLField& column, Symbol symbol) {
  return WithOrigin(column, std::make_shared<const Symbol>(std::move(symbol)));
}

SQLField DeclaredAt(const SQLField& column, Span place) {
  return Declared(column, {SymbolKind::kColumnAlias, {}, column.name(), place});
}

// The column has the name of `from`, and was given it where that was.
SQLField PassedOn(const SQLField& column, const SQLField& from) {
  return WithOrigin(column, from.reach().origin->symbol, from.reach().origin);
}

template <typename Change>
void ChangeColumns(Relation* rows, Change change) {
  rows->names = SQLSchema(Map(rows->names.fields(), change), rows->names.metadata());
}

}  // namespace

bool IsSameTable(const Qualifier& a, const Qualifier& b) {
  return EqualsIgnoreCase(a.table, b.table) && EqualsIgnoreCase(a.schema, b.schema) &&
         EqualsIgnoreCase(a.catalog, b.catalog);
}

bool Symbol::operator==(const Symbol& other) const {
  return kind == other.kind && name == other.name && declaration == other.declaration &&
         IsSameTable(owner, other.owner);
}

const Symbol* SymbolOf(const SQLField& column) {
  return column.reach().origin != nullptr ? column.reach().origin->symbol.get() : nullptr;
}

void NameIndex::Add(NameUse use) {
  if (use.whole.empty()) use.whole = use.span;
  if (!use.span.empty()) uses.push_back(std::move(use));
}

void NameIndex::AddColumn(NameParts name, NameUse::Role role, const SQLField& column,
                          ExprPtr value) {
  AddQualifier(name.first(name.size() - 1), column);
  const Symbol* symbol = SymbolOf(column);
  Add({name.back().span, role,
       symbol != nullptr ? *symbol : Symbol{SymbolKind::kColumn, {}, column.name()}, SpanOf(name),
       column, std::move(value)});
}

void NameIndex::AddOutput(const Identifier& name, const Computed& column, size_t position) {
  const size_t before = uses.size();
  AddColumn({&name, 1}, NameUse::Role::kOutput, column.field, column.expr);
  if (uses.size() > before) uses.back().position = position;
}

void NameIndex::AddQualifier(NameParts qualifier, const SQLField& column) {
  const auto relation = relations.find(column.reach().relation);
  if (qualifier.empty() || relation == relations.end() || !relation->second.symbol) return;
  Add({qualifier.back().span, NameUse::Role::kQualifier, *relation->second.symbol,
       SpanOf(qualifier)});
}

void NameIndex::AddKey(const Identifier& name, const SQLField& left, const SQLField& right) {
  joins.back().keys.push_back({left, right});
  for (const SQLField* side : {&left, &right}) AddColumn({&name, 1}, NameUse::Role::kKey, *side);
}

void NameIndex::AddTable(const ast::TableRef& table, const Identifier* cte,
                         bowstring::Relation* rows) {
  if (rows->names.num_fields() == 0) return;
  const auto qualifier = rows->names.field(0).qualifier();
  const auto* named = table.As<ast::NamedTable>();
  const bool is_in_catalog = qualifier != nullptr && !qualifier->catalog.empty();
  std::optional<Symbol> symbol;
  if (cte != nullptr) symbol = Symbol{SymbolKind::kCte, {}, cte->text, cte->span};
  if (is_in_catalog) symbol = Symbol{SymbolKind::kTable, *qualifier};
  if (named != nullptr && symbol)
    Add({named->name.back().span, NameUse::Role::kName, *symbol, SpanOf(named->name)});
  const bool is_stored = qualifier != nullptr && (is_in_catalog || rows->plan->Is<plan::Scan>());
  ChangeColumns(rows, [&](const SQLField& column) {
    if (is_stored) return Declared(column, {SymbolKind::kColumn, *qualifier, column.name()});
    return SymbolOf(column) != nullptr ? column : DeclaredAt(column, table.span);
  });
  if (named != nullptr && is_in_catalog && !table.span.empty()) {
    tables.push_back({*qualifier, SpanOf(named->name), table.alias.has_value(),
                      table.stands_for_query, false, rows->names});
  }
  const bool is_unnamed = table.As<ast::DerivedTable>() != nullptr;
  relations.insert_or_assign(rows->names.field(0).reach().relation,
                             Relation{symbol, rows->names, is_unnamed ? table.span : Span()});
}

void NameIndex::AddTarget(const ast::TableRef& table, bowstring::Relation* rows) {
  const size_t before = tables.size();
  AddTable(table, nullptr, rows);
  if (tables.size() > before) tables.back().is_target = true;
}

void NameIndex::AddTableAlias(const ast::TableRef& table, bowstring::Relation* rows) {
  const Symbol symbol{SymbolKind::kTableAlias, {}, table.alias->text, table.alias->span};
  Add({symbol.declaration, NameUse::Role::kDeclaration, symbol});
  ChangeColumns(rows, [&](const SQLField& column) {
    return SymbolOf(column) != nullptr ? column : DeclaredAt(column, table.span);
  });
  AddColumnAliases(table.column_aliases, rows);
  if (rows->names.num_fields() > 0)
    relations.insert_or_assign(rows->names.field(0).reach().relation,
                               Relation{symbol, rows->names});
}

void NameIndex::AddColumnAliases(NameParts aliases, bowstring::Relation* rows) {
  size_t next = 0;
  ChangeColumns(rows, [&](const SQLField& column) {
    if (next == aliases.size() || column.name() == kUnknownColumns) return column;
    const Identifier& alias = aliases[next++];
    return Selected(column, std::nullopt, &alias, {});
  });
}

SQLField NameIndex::Selected(const SQLField& output, const std::optional<SQLField>& input,
                             const Identifier* alias, Span item) {
  if (alias == nullptr) {
    const bool is_passed_on = input && SymbolOf(*input) != nullptr;
    return is_passed_on ? PassedOn(output, *input) : DeclaredAt(output, item);
  }
  SQLField named = DeclaredAt(output, alias->span);
  Add({alias->span, NameUse::Role::kDeclaration, *SymbolOf(named), {}, named});
  return named;
}

SQLField NameIndex::Merged(const SQLField& key) {
  MergedKey& sides = joins.back().keys.back();
  const SQLField& side = joins.back().type == JoinType::kRight ? sides.right : sides.left;
  return sides.merged.emplace(Selected(key, side, nullptr, joins.back().text.keys));
}

}  // namespace bowstring
