#include "tools/refactor/rename_checks.h"

#include <utility>

#include "common/collections.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

AnalyzedStatement TryText(Analyzer* analyzer, const std::string& sql) {
  const SourceFile file{.text = std::make_shared<const std::string>(sql)};
  size_t position = 0;
  AnalyzedStatement statement = analyzer->Try(file, LexStatement(*file.text, &position));
  if (const Status status = CheckNotInterrupted(statement); !status.ok()) throw Failure(status);
  return statement;
}

bool HasColumn(Analyzer* analyzer, const Qualifier& table, const std::string& name) {
  const Result<Relation> rows = analyzer->Open(FullName(table));
  return rows.ok() && std::ranges::count(rows->names.fields(), name, &SQLField::name) > 0;
}

// Whether it matches the names of the table that it changes with names that are not known.
bool MatchesUnknownNames(const AnalyzedStatement& statement) {
  if (!statement.trace.has_unknown_table) return false;
  const auto* prepare = std::get_if<ast::Prepare>(&statement.syntax->node);
  const auto& node = prepare && prepare->written ? prepare->written->node : statement.syntax->node;
  if (const auto* merge = std::get_if<ast::Merge>(&node)) {
    return !merge->using_columns.empty() ||
           std::ranges::count(merge->clauses, ast::ChangeClause::Values::kByName,
                              &ast::ChangeClause::values) > 0;
  }
  const auto* insert = std::get_if<ast::Insert>(&node);
  const auto& bound = prepare ? statement.prepared : statement.bound;
  return insert && insert->by_name && !(bound && std::holds_alternative<BoundChange>(*bound));
}

}  // namespace

Status ErrorIn(const SourceFile& file, Span span, Error error) {
  Diagnostic diagnostic = Diagnostic::From(error.At(span).ToStatus());
  diagnostic.source = file.text;
  diagnostic.file = file.path;
  return diagnostic.ToStatus();
}

Status UnsafeRename(const RenameTarget& target, const SourceFile& file, Span span,
                    const std::string& obstacle) {
  return ErrorIn(
      file, span,
      Error(ErrorCode::kUnsafeRename, "no edit was found with which this statement keeps ",
            "its meaning once ", Quoted(target.old_name()), " is ", Quoted(target.new_name))
          .Detail(obstacle)
          .Hint("nothing is renamed; change or remove the statement, and try again"));
}

Status RenameChecks::Follow(const SourceFile& file, const AnalyzedStatement& statement) {
  const Catalog& catalog = before_.analyzer->session().catalog();
  const Span span = statement.tokens[0].span;
  const std::optional<Qualifier> table = DefinedTable(statement, catalog);
  const auto entry = table ? catalog.FindOwn(FullName(*table)) : std::nullopt;
  if (entry && entry->is_view())
    views_.insert_or_assign(before_.version->OriginalName(*table), View{*table, &file, span});
  if (target_.symbol.kind != Symbol::Kind::kColumn) return Status::OK();
  const std::string obstacle =
      CheckColumn(statement, table && IsSameTable(*table, target_.symbol.owner));
  return obstacle.empty() ? Status::OK() : UnsafeRename(target_, file, span, obstacle);
}

Status RenameChecks::Finish() const {
  for (const auto& [key, view] : views_) {
    const std::string obstacle = CheckView(view.name);
    if (obstacle.empty()) continue;
    return UnsafeRename(target_, *view.file, view.span,
                        "with the view's tables as the project leaves them, " + obstacle);
  }
  return Status::OK();
}

std::string RenameChecks::CheckColumn(const AnalyzedStatement& statement, bool is_defined) const {
  const Qualifier& table = target_.symbol.owner;
  const auto is_changed = [&](const NameIndex::Table& own) {
    return own.is_target && IsSameTable(own.name, table);
  };
  if (std::ranges::any_of(statement.index->tables, is_changed) && MatchesUnknownNames(statement))
    return "it matches the table's columns by name with columns that are not known";
  if (!is_defined || !HasColumn(before_.analyzer, table, target_.old_name())) return "";
  if (!HasColumn(after_.analyzer, table, target_.new_name))
    return "the column gets its name from a file or from another table here";
  // An update computes the generated columns that use the column.
  const auto update = [&](const std::string& column) {
    return Concat("UPDATE ", JoinNameParts(FullName(table)), " SET ", Quoted(column), " = ",
                  Quoted(column));
  };
  const bool is_same = Compare(update(target_.old_name()), update(target_.new_name), true).empty();
  return is_same ? "" : "a generated column would have other values";
}

std::string RenameChecks::CheckView(const Qualifier& view) const {
  const bool is_target = IsSameTable(view, target_.symbol.owner);
  Qualifier renamed = view;
  if (is_target && target_.symbol.kind == Symbol::Kind::kTable) renamed.table = target_.new_name;
  return Compare("FROM " + JoinNameParts(FullName(view)),
                 "FROM " + JoinNameParts(FullName(renamed)), !is_target);
}

std::string RenameChecks::Compare(const std::string& before, const std::string& after,
                                  bool compares_names) const {
  const AnalyzedStatement old = TryText(before_.analyzer, before);
  if (PlanningErrorOf(old) != nullptr) return "";
  const AnalyzedStatement now = TryText(after_.analyzer, after);
  if (const Diagnostic* error = PlanningErrorOf(now)) return error->message;
  const auto meaning_of = [&](const AnalyzedStatement& statement, const Side& side) {
    Meaning meaning = MeaningOf(statement, side.analyzer->session(), side.version);
    if (compares_names) return meaning;
    for (Meaning::Column& column : meaning.result) column.name.clear();
    return meaning;
  };
  const bool is_same = meaning_of(old, before_).IsSameAs(meaning_of(now, after_));
  return is_same ? "" : "it would give another result";
}

}  // namespace bowstring
