#include "tools/analysis/defined_names.h"

#include "tools/analysis/analyzer.h"

namespace bowstring {
namespace {

class DefinedNames {
 public:
  DefinedNames(const Catalog& catalog, AnalyzedStatement* statement)
      : catalog_(catalog), statement_(*statement), index_(*statement->index) {}

  void Add(const ast::CreateTable& create) {
    AddTable(create.name, kDeclaration);
    if (create.query) AddResult(create.column_aliases);
    for (const ast::ColumnDefinition& column : create.columns) AddDefinition(column);
    for (const ast::Constraint& constraint : create.constraints) AddColumns(constraint.columns);
    AddColumns(create.partition_columns);
    if (!create.query) AdoptRowExpressions();
  }

  void Add(const ast::CreateExternalTable& create) {
    AddTable(create.name, kDeclaration);
    for (const ast::ColumnDefinition& column : create.columns) AddDefinition(column);
  }

  void Add(const ast::CreateView& create) {
    AddTable(create.name, kDeclaration);
    AddResult(create.column_aliases);
  }

  void Add(const ast::CreateMacro& create) {
    if (const Result<Qualifier> place = catalog_.Locate(create.name); place.ok())
      index_.Add({create.name.back().span, kDeclaration, {Symbol::Kind::kMacro, *place}});
    // Its body is in no plan.
    if (create.written[0].expression) index_.masked.push_back({statement_.span()});
  }

  void Add(const ast::Alter& alter) {
    using enum ast::Alter::Action;
    OpenTable(alter.table);
    AddTable(alter.table, kName);
    if (alter.action == kAddColumn) {
      AddDefinition(alter.column);
    } else {
      AddColumns({alter.column.name});
    }
    AddColumns(alter.constraint.columns);
    AdoptRowExpressions();
    if (alter.action == kRenameColumn) AddColumn(alter.new_name, kDeclaration);
    if (alter.action != kRename) return;
    table_.table = alter.new_name.text;
    index_.Add({alter.new_name.span, kDeclaration, {Symbol::Kind::kTable, table_}});
  }

  void Add(const ast::Drop& drop) {
    if (drop.kind >= ast::ObjectKind::kSchema) return;
    for (const Name& name : drop.names) AddTable(name, kName);
  }

  void Add(const ast::Insert& insert) {
    OpenTable(insert.table);
    AddColumns(insert.columns);
    if (insert.on_conflict) AddColumns(insert.on_conflict->columns);
  }

  void Add(const ast::CopyFrom& copy) {
    OpenTable(copy.table);
    AddColumns(copy.columns);
  }

  void Add(const ast::Merge& merge) {
    OpenTable(merge.table);
    for (const ast::ChangeClause& clause : merge.clauses) AddColumns(clause.columns);
  }

  void Add(const ast::Upkeep& upkeep) {
    if (!upkeep.table.empty()) AddTable(upkeep.table, kName);
  }

  void Add(const auto& /*other*/) {}

 private:
  using enum NameUse::Role;

  void OpenTable(const Name& name) {
    table_ = catalog_.Locate(name).ValueOr({});
    const auto entry = catalog_.Lookup(name).ValueOr(std::nullopt);
    if (entry && entry->writable()) columns_ = entry->writable()->schema()->field_names();
  }

  void AddTable(const Name& name, NameUse::Role role) {
    table_ = catalog_.Locate(name).ValueOr({});
    index_.Add({name.back().span, role, {Symbol::Kind::kTable, table_}, SpanOf(name)});
  }

  void AddColumn(const Identifier& name, NameUse::Role role) {
    auto declared = std::ranges::find(columns_, name.text);
    if (declared == columns_.end() && role == kName) {
      declared = std::ranges::find_if(
          columns_, [&](const std::string& own) { return EqualsIgnoreCase(own, name.text); });
    }
    const std::string column = declared != columns_.end() ? *declared : name.text;
    if (role == kDeclaration) columns_.push_back(column);
    index_.Add({name.span, role, {Symbol::Kind::kColumn, table_, column}});
  }

  void AddColumns(const Name& names) {
    for (const Identifier& name : names) AddColumn(name, kName);
  }

  void AddDefinition(const ast::ColumnDefinition& column) { AddColumn(column.name, kDeclaration); }

  void AddResult(const Name& aliases) {
    for (const Identifier& alias : aliases) AddColumn(alias, kDeclaration);
    const Relation* rows = statement_.result();
    if (rows == nullptr) return;
    std::unordered_map<const ColumnOrigin*, Span> items;
    for (const NameIndex::SelectItem& item : index_.items) {
      for (const SQLField& output : item.outputs)
        items.emplace(output.reach().origin.get(), item.span);
    }
    const std::vector<SQLField> columns = rows->Visible();
    for (size_t i = aliases.size(); i < columns.size(); ++i) {
      const ColumnOrigin* origin = columns[i].reach().origin.get();
      if (origin == nullptr || origin->symbol == nullptr) continue;
      columns_.push_back(columns[i].name());
      index_.created.push_back({{Symbol::Kind::kColumn, table_, columns[i].name()},
                                columns[i],
                                origin->parent ? items[origin] : origin->symbol->declaration});
    }
  }

  // A CHECK, a generated column and the USING of ALTER see the table's columns, and are in no plan.
  void AdoptRowExpressions() {
    for (NameUse& use : index_.uses) {
      if (use.symbol.kind == Symbol::Kind::kColumn && use.symbol.owner.table.empty())
        use.symbol.owner = table_;
    }
    index_.masked.push_back({statement_.span()});
  }

  const Catalog& catalog_;
  const AnalyzedStatement& statement_;
  NameIndex& index_;
  Qualifier table_;
  std::vector<std::string> columns_;
};

}  // namespace

void IndexDefinedNames(const ast::Statement& syntax, const Catalog& catalog,
                       AnalyzedStatement* statement) {
  DefinedNames names(catalog, statement);
  std::visit([&](const auto& node) { names.Add(node); }, syntax.node);
}

}  // namespace bowstring
