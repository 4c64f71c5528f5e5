#include "tools/refactor/schema_change.h"

#include <utility>

#include "sql/parse.h"

namespace bowstring {

Result<Relation> MakeAlterable(Analyzer* analyzer, const Name& table) {
  ASSIGN_OR_RETURN(Relation rows, analyzer->Open(table));
  ASSIGN_OR_RETURN(const auto entry, analyzer->session().catalog().Lookup(table));
  if (entry && std::holds_alternative<std::shared_ptr<MemoryTable>>(entry->content)) return rows;
  ASSIGN_OR_RETURN(const Qualifier name,
                   entry ? Qualifier(entry->name) : analyzer->session().catalog().Locate(table));
  const auto writable = entry ? entry->writable() : nullptr;
  RETURN_IF_ERROR(analyzer->Replace(
      name, rows.names.ToArrow(),
      writable != nullptr ? std::make_shared<const TableRules>(writable->rules()) : nullptr));
  return rows;
}

Result<SchemaChange> SchemaChange::Start(std::string_view text, Analyzer* before, Analyzer* after,
                                         ProjectVersion* version) {
  SchemaChange change({.text = std::make_shared<const std::string>(text)}, before, after, version);
  for (std::vector<Token>& tokens : SplitStatements(*change.file_.text))
    RETURN_IF_ERROR(WithSource(change.AddSteps(std::move(tokens)), change.file_.text));
  if (change.steps_.empty())
    return Error(ErrorCode::kInvalidArgument, "no change is given").ToStatus();
  change.ApplyDueSteps();
  return change;
}

Status SchemaChange::AddSteps(std::vector<Token> tokens) {
  ASSIGN_OR_RETURN(const ast::Statement syntax, ParseStatement(tokens));
  if (const auto* alter = std::get_if<ast::Alter>(&syntax.node)) {
    steps_.push_back({std::move(tokens), syntax, alter->table});
    return Status::OK();
  }
  const auto* drop = std::get_if<ast::Drop>(&syntax.node);
  if (drop == nullptr || drop->kind >= ast::ObjectKind::kSchema) {
    return Error(ErrorCode::kInvalidArgument, "a change has to alter or drop a table or a view")
        .At(tokens[0].span)
        .Hint("write one such as ALTER TABLE orders DROP COLUMN price")
        .ToStatus();
  }
  for (const Name& name : drop->names) steps_.push_back({tokens, syntax, name});
  return Status::OK();
}

void SchemaChange::Follow(const AnalyzedStatement& statement) {
  if (statement.is_skipped) return;
  bool is_concerned = false;
  if (const std::optional<Qualifier> table = DefinedTable(statement, after_->session().catalog())) {
    for (Step& step : steps_) {
      const Result<Qualifier> place = after_->session().catalog().Locate(step.table);
      if (!place.ok() || !IsSameTable(*place, *table)) continue;
      is_concerned = true;
      // ALTER leaves it the table that it was, unless it gives another one the name.
      const auto* alter =
          statement.syntax ? std::get_if<ast::Alter>(&statement.syntax->node) : nullptr;
      step.is_due |= alter == nullptr || alter->action == ast::Alter::Action::kRename;
    }
  }
  if (is_concerned || (statement.bound && std::holds_alternative<BoundAttach>(*statement.bound)))
    ApplyDueSteps();
}

void SchemaChange::ApplyDueSteps() {
  for (Step& step : steps_) {
    if (!step.is_due) continue;
    const Status outcome = Apply(step);
    step.is_due = !outcome.ok();
    step.has_applied |= outcome.ok();
    // That the table is not there yet says least about what is wrong.
    if (step.failure.ok() || Diagnostic::From(outcome).code != ErrorCode::kUnknownTable)
      step.failure = WithSource(outcome, file_.text);
  }
}

Status SchemaChange::Apply(const Step& step) {
  const auto* alter = std::get_if<ast::Alter>(&step.syntax.node);
  ASSIGN_OR_RETURN(const Relation table, after_->Open(step.table));
  if (alter == nullptr) return after_->Remove(step.table);
  if (!table.names.IndicesNamed(kUnknownColumns).empty()) {
    return Error(ErrorCode::kNotSupported, "the columns of ", JoinNameParts(step.table),
                 " are not known")
        .At(SpanOf(step.table))
        .Detail("the statement that makes it has an error, or its columns depend on the data")
        .ToStatus();
  }
  if (!alter->is_view) {
    RETURN_IF_ERROR(MakeAlterable(after_, step.table));
    // An earlier step may have given it this name.
    std::ignore = MakeAlterable(before_, step.table);
  }
  const AnalyzedStatement altered = after_->Analyze(file_, step.tokens);
  if (!altered.trace.errors.empty()) return altered.trace.errors[0].ToStatus();
  if (table.names.num_fields() > 0) NoteRenamed(*alter, table);
  return Status::OK();
}

void SchemaChange::NoteRenamed(const ast::Alter& alter, const Relation& table) const {
  using enum ast::Alter::Action;
  const Qualifier& name = *table.names.field(0).qualifier();
  const Identifier& written = alter.column.name;
  if (alter.action == kRename)
    version_->NoteTableRenamed(name, {name.catalog, name.schema, alter.new_name.text});
  // It is not the column that had its name before.
  if (alter.action == kAddColumn && table.names.IndicesNamed(written.text).empty())
    version_->NoteColumnRenamed(name, "the new " + Quoted(written.text), written.text);
  if (alter.action != kRenameColumn) return;
  const Result<int> column = FindColumn(table.names, {&written, 1});
  if (!column.ok()) return;
  version_->NoteColumnRenamed(name, version_->OriginalName(name, table.names.field(*column).name()),
                              alter.new_name.text);
}

Status SchemaChange::Finish() const {
  for (const Step& step : steps_) {
    if (!step.has_applied) return step.failure;
  }
  return Status::OK();
}

}  // namespace bowstring
