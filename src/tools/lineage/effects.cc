// Statements that make, rename or drop whole datasets.
#include "tools/lineage/effects.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "catalog/sources.h"
#include "common/collections.h"
#include "common/strings.h"
#include "plan/table_source.h"
#include "statements/lineage.h"

namespace bowstring::lineage {
namespace {

// An expression with a stand-in is NULL in the plan, and its columns are lost with it.
std::string_view GapIn(const AnalyzedStatement& statement) {
  const NameTrace& trace = statement.trace;
  if (FirstFault(statement) != nullptr) return "it has an error";
  if (!trace.open_pivots.empty()) return "the columns of its PIVOT depend on the data";
  if (trace.stand_ins > 0 && statement.syntax && !statement.syntax->parameters.empty())
    return "it has a parameter without a value";
  if (trace.has_unknown_table) return "it reads a table whose columns are not known";
  return trace.stand_ins > 0 ? "it reads a variable whose value is not known" : "";
}

// The table that it changes, or null.
const Name* TargetOf(const ast::Statement& syntax) {
  return std::visit(
      []<typename T>(const T& node) -> const Name* {
        if constexpr (requires { node.common; } || std::is_same_v<T, ast::CopyFrom>) {
          return node.table.empty() ? nullptr : &node.table;
        } else {
          return nullptr;
        }
      },
      syntax.node);
}

}  // namespace

const Diagnostic* FirstFault(const AnalyzedStatement& statement) {
  const bool is_query = statement.bound && std::holds_alternative<BoundSelect>(*statement.bound);
  for (const Diagnostic& error : statement.trace.errors) {
    if (!is_query || error.code != ErrorCode::kDuplicateOutput) return &error;
  }
  return nullptr;
}

bool Effects::Traced::reads_nothing() const {
  return rows.empty() && std::ranges::all_of(columns, &std::vector<Input>::empty);
}

void Effects::Apply(const SourceFile& file, const AnalyzedStatement& statement) {
  const Span span = statement.tokens.size() > 1 ? statement.span() : Span();
  // Lines are counted on from the statement before.
  const bool follows = record_.text == file.text && record_.span.begin <= span.begin;
  const auto start = file.text->begin();
  const auto breaks =
      std::count(start + (follows ? record_.span.begin : 0), start + span.begin, '\n');
  const auto line = static_cast<uint32_t>((follows ? record_.line : 1) + breaks);
  record_ = {"", file.path, line, file.text, span, GapIn(statement)};
  statement_ = &statement;
  if (!statement.bound || FirstFault(statement) != nullptr) return Do(BoundNoOp());
  std::visit([this](const auto& bound) { Do(bound); }, *statement.bound);
}

Id Effects::Begin(Id dataset, std::string_view action) {
  record_.action = action;
  return datasets_.AddStatement(record_, dataset);
}

std::string Effects::Locate(const Name& table) const {
  const Result<Qualifier> place = scans_.session().catalog().Locate(table);
  return place.ok() ? NameOfTable(*place) : JoinNameParts(table);
}

Effects::Traced Effects::Trace(const Relation& query) {
  PlanReader reader(&scans_);
  const std::vector<SQLField> fields = query.Visible();
  Traced traced{DistinctColumns(scans_.session(), query).ValueOr(SQLSchema(fields).ToArrow()),
                reader.Trace(query.plan)};
  for (const SQLField& field : fields) {
    std::vector<Input>& inputs = traced.columns.emplace_back(reader.InputsOf(field));
    if (field.name() != kUnknownColumns) continue;
    // A PIVOT's cells come from its keys and aggregates, which have no names in its outline.
    for (const Relation& pivot : statement_->trace.open_pivots) {
      reader.Trace(pivot.plan);
      for (const SQLField& part : pivot.names.fields()) {
        if (part.name().empty()) Extend(&inputs, reader.InputsOf(part));
      }
    }
  }
  return traced;
}

void Effects::Fill(Id dataset, std::string_view action, Traced query) {
  const Id statement = Begin(dataset, action);
  const bool is_new = datasets_[dataset].rows == kNone;
  const bool reads_others = !query.reads_nothing() || !record_.gap.empty() ||
                            datasets_[dataset].kind == Dataset::Kind::kView;
  if (is_new) datasets_.SetColumns(dataset, *query.schema);
  AddRowInputs(dataset, statement, std::move(query.rows));
  for (int i = 0; i < query.schema->num_fields(); ++i) {
    const Id column = is_new ? datasets_.ColumnsOf(dataset)[i]
                             : datasets_.FindOrAddColumn(dataset, *query.schema->field(i), i);
    WriteColumn({dataset, column, statement, std::move(query.columns[i])}, true, reads_others);
  }
}

void Effects::AddQuery(Traced query) {
  if (query.reads_nothing() && record_.gap.empty()) return;
  const std::string place = record_.place();
  const int number = ++queries_[place];
  const std::string name = Concat("query at ", place, number > 1 ? Concat(" (", number, ")") : "");
  Fill(datasets_.Create({Dataset::Kind::kQuery, name}), "select", std::move(query));
}

void Effects::Do(const BoundSelect& select) {
  const auto& syntax = statement_->syntax;
  const bool shows = syntax && !std::holds_alternative<ast::QueryStatement>(syntax->node) &&
                     !std::holds_alternative<ast::ExecutePrepared>(syntax->node);
  if (!shows) AddQuery(Trace(select.query.relation));
}

void Effects::Do(const BoundCreateTable& create) {
  CreateTable(create.target.name, create.schema, create.rows);
}

void Effects::Do(const BoundCreateStored& create) {
  CreateTable(create.target.name, arrow::schema(create.layout.columns), create.query);
}

void Effects::CreateTable(const Qualifier& name, const std::shared_ptr<arrow::Schema>& schema,
                          const std::optional<Relation>& query) {
  // The query may read the table that it replaces.
  Traced traced = query ? Trace(*query) : Traced();
  traced.schema = schema;
  const Id table = datasets_.Create({Dataset::Kind::kTable, NameOfTable(name)});
  if (query) return Fill(table, "create", std::move(traced));
  datasets_.SetColumns(table, *schema);
  Empty(table, Begin(table, "create"));
}

void Effects::Do(const BoundCreateEntry& create) {
  const bool is_view = std::holds_alternative<SqlView>(create.content);
  const std::string name = NameOfTable(create.target.name);
  const Id dataset =
      datasets_.Create({is_view ? Dataset::Kind::kView : Dataset::Kind::kTable, name});
  late_bound_.push_back(dataset);
  // Until it is read, all that is known of an external table is that it has rows.
  datasets_.Write({dataset, kRows, Begin(dataset, "create")});
  if (statement_->view == nullptr) return;
  scans_.Resolve({statement_->view, std::make_shared<const TableSource>()}, name);
}

void Effects::Reopen(Id dataset, const Relation& rows) {
  if (rows.names.IndicesNamed(kUnknownColumns).empty()) {
    PlanReader(&scans_).Trace(rows.plan);
    return;
  }
  record_ = datasets_.graph().statements[datasets_[dataset].statements[0]];
  if (!record_.gap.empty()) return;
  record_.gap = "it has come to read a table whose columns are not known";
  AddRowInputs(dataset, Begin(dataset, "create"), {});
}

void Effects::Do(const BoundCopyTo& copy) {
  Traced traced = Trace(copy.rows);
  Fill(scans_.OpenToWrite(copy), "copy", std::move(traced));
}

void Effects::Do(const BoundRename& rename) {
  const Id dataset = datasets_.Find(Locate(rename.table));
  if (dataset == kNone) return;
  Name name = rename.table;
  name.back() = rename.new_name;
  datasets_.Rename(dataset, Locate(name));
}

void Effects::Do(const ast::Drop& drop) {
  for (Name name : drop.names) {
    if (drop.kind < ast::ObjectKind::kSchema) {
      datasets_.Drop(datasets_.Find(Locate(name)));
      continue;
    }
    if (drop.kind == ast::ObjectKind::kSchema && name.size() == 1)
      name.insert(name.begin(), {kDefaultCatalog});
    if (drop.cascade) DropWithin(name);
  }
}

void Effects::DropWithin(const Name& schema_or_catalog) {
  datasets_.DropIf([&](const std::string& table) {
    Name name =
        table.starts_with('\'') || table.starts_with('[') ? Name() : ParseName(table).ValueOr({});
    if (name.size() == 2) name.insert(name.begin(), {kDefaultCatalog});
    return name.size() == 3 &&
           std::ranges::equal(schema_or_catalog, std::span(name).first(schema_or_catalog.size()),
                              EqualsIgnoreCase, &Identifier::text, &Identifier::text);
  });
}

// The tables of a folder outlast DETACH, and lose their names only to those of another folder.
void Effects::Do(const BoundAttach& attach) {
  const std::string& root = attach.database->root();
  std::string& before = attached_.try_emplace(FoldCase(attach.name.text), root).first->second;
  if (attach.if_not_exists || before == root) return;
  before = root;
  DropWithin({attach.name});
}

// The binder has given up, unless there was nothing to do.
void Effects::Do(const BoundNoOp& /*nothing*/) {
  if (record_.gap.empty() || !statement_->syntax) return;
  const Relation* result = statement_->result();
  const auto trace = [&] {
    return result != nullptr ? Trace(*result) : Traced{UnknownColumns(), {}, {{}}};
  };
  if (const CreatedName& created = statement_->unknown; !created.name.empty()) {
    const std::string name = Locate(created.name);
    if (!created.kinds.empty() || (!created.replaces && datasets_.Find(name) != kNone)) return;
    Traced traced = trace();
    const auto kind = created.is_view ? Dataset::Kind::kView : Dataset::Kind::kTable;
    return Fill(datasets_.Create({kind, name}), "create", std::move(traced));
  }
  const auto* execute = std::get_if<ast::ExecutePrepared>(&statement_->syntax->node);
  const auto prepared = execute ? scans_.session().FindPrepared(execute->name.text) : nullptr;
  const ast::Statement& syntax = prepared ? *prepared : *statement_->syntax;
  if (const Name* target = TargetOf(syntax)) {
    const Id table = datasets_.FindOrAddSource({Dataset::Kind::kTable, Locate(*target)},
                                               *arrow::schema(arrow::FieldVector()));
    AddRowInputs(table, Begin(table, "change"), {});
  } else if (const auto* copy = std::get_if<ast::CopyTo>(&syntax.node)) {
    Fill(datasets_.Create({Dataset::Kind::kFile, PathsText(std::vector{copy->path})}), "copy",
         trace());
  } else if (std::holds_alternative<ast::QueryStatement>(syntax.node)) {
    AddQuery(trace());
  }
}

}  // namespace bowstring::lineage
