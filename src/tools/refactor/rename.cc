// Renaming is a search with a proof. The index of a statement's names gives the edits that might be
// needed. Each trial binds the edited text in a second version of the project, which has the new
// name, and compares its meaning with the original's. The mildest edits that pass are kept. So a
// mistake in choosing edits can make a rename fail, but not make it wrong.
#include "tools/refactor/rename.h"

#include <map>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"
#include "plan/table_source.h"
#include "tools/refactor/meaning.h"
#include "tools/refactor/rename_checks.h"
#include "tools/refactor/rename_choices.h"
#include "tools/refactor/schema_change.h"

namespace bowstring {
namespace {

// How much SQL may be bound just to make one statement's edits milder.
constexpr size_t kMostTriedBytes = size_t{1} << 20;
// But even a huge one gets this many trials.
constexpr size_t kLeastTrials = 32;

// Its result is the names themselves.
bool Describes(const AnalyzedStatement& statement) {
  const auto* select = std::get_if<ast::QueryStatement>(&statement.syntax->node);
  return select != nullptr ? select->query->As<ast::Description>() != nullptr
                           : std::holds_alternative<ast::ShowTables>(statement.syntax->node);
}

// `error` is the first that a trial has met, if any has.
std::string ObstacleIn(const AnalyzedStatement& statement, const std::string& error) {
  const auto& node = statement.syntax->node;
  if (std::holds_alternative<ast::CopyFrom>(node) ||
      std::holds_alternative<ast::CreateExternalTable>(node))
    return "it looks for the table's column names in the file; a query could give them with AS";
  return error.empty() ? "it would still run, but with another result" : error;
}

// For each use of a CTE or a table alias, in the order of the text, which of them it is of. Unlike
// the plan, this covers unused CTEs and tables whose columns are not known.
std::vector<size_t> LocalRelationsUsed(const AnalyzedStatement& statement) {
  std::map<uint32_t, uint32_t> declarations;
  for (const NameUse& use : statement.index->uses) {
    if (use.symbol.is_local() && use.symbol.kind != Symbol::Kind::kColumnAlias)
      declarations.emplace(use.span.begin, use.symbol.declaration.begin);
  }
  std::map<uint32_t, size_t> numbers;
  return Map(declarations, [&](const auto& use) {
    return numbers.try_emplace(use.second, numbers.size()).first->second;
  });
}

class Renamer {
 public:
  Renamer(const Session& session, RenameTarget target)
      : target_(std::move(target)),
        before_(session.Clone(), options_),
        after_(session.Clone(), options_) {}

  Result<ProjectEdits> InProject(std::span<const SourceFile> files) {
    const Qualifier& table = target_.symbol.owner;
    if (target_.symbol.kind == Symbol::Kind::kTable) {
      renamed_.NoteTableRenamed(table, {table.catalog, table.schema, target_.new_name});
    } else {
      renamed_.NoteColumnRenamed(table, target_.old_name(), target_.new_name);
    }
    RenameChecks checks(target_, {&before_, &original_}, {&after_, &renamed_});
    ProjectEdits edits;
    for (const SourceFile& file : files) {
      edits.emplace_back();
      for (std::vector<Token>& tokens : SplitStatements(*file.text)) {
        RETURN_IF_ERROR(RenameOutside());
        const AnalyzedStatement statement = before_.Analyze(file, std::move(tokens));
        ASSIGN_OR_RETURN(const std::vector<Fix> own, Edit(file, statement));
        RETURN_IF_ERROR(checks.Follow(file, statement));
        Extend(&edits.back(), own);
      }
    }
    RETURN_IF_ERROR(checks.Finish());
    return edits;
  }

  // Only the statement that declares the symbol is edited, and needs to be free of errors.
  Result<ProjectEdits> InStatement(std::span<const SourceFile> files, size_t file) {
    ProjectEdits edits(files.size());
    for (const SourceFile& own : files.first(file + 1)) {
      for (std::vector<Token>& tokens : SplitStatements(*own.text)) {
        if (&own == &files[file] && tokens.back().span.begin > target_.symbol.declaration.begin) {
          ASSIGN_OR_RETURN(edits[file], Edit(own, after_.Try(own, tokens)));
          return edits;
        }
        RETURN_IF_ERROR(CheckNotInterrupted(after_.Analyze(own, std::move(tokens))));
      }
    }
    return Error(ErrorCode::kInvalidArgument, "no statement has that name").ToStatus();
  }

 private:
  // A table that the project does not create is taken to be renamed elsewhere.
  Status RenameOutside() {
    const Qualifier& table = target_.symbol.owner;
    const Name name = FullName(table);
    const Name written = ToName(ShortestName(table));
    // Its folder may be still to be attached.
    if (!target_.is_outside || !before_.Open(written).ok()) return Status::OK();
    target_.is_outside = false;
    RETURN_IF_ERROR(MakeAlterable(&before_, written));
    ASSIGN_OR_RETURN(const TableEntry entry, before_.session().catalog().Find(name));
    const auto rules = std::make_shared<const TableRules>(entry.writable()->rules());
    arrow::FieldVector columns = entry.writable()->schema()->fields();
    Qualifier new_table = table;
    if (target_.symbol.kind == Symbol::Kind::kTable) {
      RETURN_IF_ERROR(after_.Remove(written));
      new_table.table = target_.new_name;
    }
    for (auto& column : columns) {
      if (target_.symbol.kind == Symbol::Kind::kColumn && column->name() == target_.old_name())
        column = column->WithName(target_.new_name);
    }
    return after_.Replace(new_table, arrow::schema(std::move(columns)), rules);
  }

  // What the edited statement has to mean.
  Meaning Wanted(const AnalyzedStatement& statement) {
    const bool is_local = target_.symbol.is_local();
    Meaning meaning = MeaningOf(statement, after_.session(), is_local ? &renamed_ : &original_);
    const Relation* result = statement.result();
    if (result == nullptr) return meaning;
    const auto table = DefinedTable(statement, before_.session().catalog());
    const bool makes_table = !is_local && table && IsSameTable(*table, target_.symbol.owner);
    const bool is_own_result =
        is_local && std::holds_alternative<ast::QueryStatement>(statement.syntax->node);
    const Spelling spelling(statement, target_, false);
    const std::vector<SQLField> columns = result->Visible();
    for (size_t i = 0; i < columns.size(); ++i) {
      std::string& name = meaning.result[i].name;
      if (makes_table ? name == target_.symbol.name
                      : is_own_result && spelling.IsRenamed(columns[i]))
        name = target_.new_name;
    }
    return meaning;
  }

  bool ReadsTable(const AnalyzedStatement& statement) const {
    return std::ranges::any_of(statement.index->tables, [&](const NameIndex::Table& table) {
      return IsSameTable(table.name, target_.symbol.owner);
    });
  }

  // The values of RenameChoices' `hides_table`.
  std::vector<bool> WaysToTry(const AnalyzedStatement& statement) const {
    if (!ReadsTable(statement)) return {false};
    if (target_.symbol.kind == Symbol::Kind::kColumn && ReadsUnknownColumns(statement))
      return {true};
    return {false, true};
  }

  // Finds the edits, and gives the edited statement its effects.
  Result<std::vector<Fix>> Edit(const SourceFile& file, const AnalyzedStatement& statement) {
    if (const Diagnostic* error = PlanningErrorOf(statement)) return error->ToStatus();
    const Meaning wanted = Wanted(statement);
    const Span span = statement.span();
    std::vector<Choice> choices;
    std::vector<Fix> edits;
    const auto edited = [&] {
      edits = EditsOf(choices, *file.text, statement.tokens);
      SourceFile own = file;
      own.text = std::make_shared<const std::string>(EditedText(*file.text, span, edits));
      return own;
    };
    std::string obstacle;
    const auto is_proved = [&](const AnalyzedStatement& trial) {
      if (const Status status = CheckNotInterrupted(trial); !status.ok()) throw Failure(status);
      const Diagnostic* error = PlanningErrorOf(trial);
      if (error != nullptr && obstacle.empty()) obstacle = error->message;
      if (target_.symbol.is_local() && target_.symbol.kind != Symbol::Kind::kColumnAlias &&
          LocalRelationsUsed(trial) != LocalRelationsUsed(statement))
        return false;
      return error == nullptr && (Describes(statement) ||
                                  wanted.IsSameAs(MeaningOf(trial, after_.session(), &renamed_)));
    };
    const auto works = [&] {
      const SourceFile own = edited();
      return is_proved(after_.Try(own, TokensOf(own)));
    };
    for (const bool hides_table : WaysToTry(statement)) {
      choices = RenameChoices(statement, target_, hides_table);
      const bool needs_search = !choices.empty() || ReadsTable(statement);
      const size_t trials = std::max(kMostTriedBytes / (span.end - span.begin), kLeastTrials);
      if (needs_search && !TakeMildest(&choices, trials, works)) continue;
      const SourceFile own = edited();
      if (!is_proved(after_.Analyze(own, TokensOf(own)))) break;
      if (!edits.empty() && file.is_generated) return Generated(file, edits[0].span);
      return edits;
    }
    return UnsafeRename(target_, file, statement.tokens[0].span, ObstacleIn(statement, obstacle));
  }

  static std::vector<Token> TokensOf(const SourceFile& statement) {
    size_t position = 0;
    return LexStatement(*statement.text, &position);
  }

  static Status Generated(const SourceFile& file, Span span) {
    return ErrorIn(
        file, span,
        Error(ErrorCode::kNotSupported, "this SQL is generated, so an edit would not last")
            .Hint("ask for the impact of the rename, and edit what the SQL is made from"));
  }

  RenameTarget target_;
  Analyzer::Options options_{
      .indexes_names = true, .tries_fixes = false, .binds_skipped_tables = true};
  Analyzer before_;
  Analyzer after_;
  NumberTable numbers_;
  ProjectVersion original_{&numbers_};
  ProjectVersion renamed_{&numbers_};
};

// The new name may repeat the qualifier of the old one.
Result<std::string> ParseNewName(std::string_view text, NameParts qualifier) {
  ASSIGN_OR_RETURN(Name name, ParseName(text));
  const std::string own = std::move(name.back().text);
  name.pop_back();
  if (name.empty() || EqualsIgnoreCase(JoinNameParts(name), JoinNameParts(qualifier)))
    return std::string(own);
  return Error(ErrorCode::kInvalidArgument, "the new name has to be a single name, not ", text)
      .Hint("if the dot is part of it, put it in double quotes")
      .ToStatus();
}

Result<ProjectEdits> RenameInProject(const Session& session, std::span<const SourceFile> files,
                                     const Name& name, std::optional<Symbol::Kind> kind,
                                     std::string_view new_text) {
  ASSIGN_OR_RETURN(const std::string new_name,
                   ParseNewName(new_text, NameParts(name).first(name.size() - 1)));
  ASSIGN_OR_RETURN(RenameTarget target, FindRenameTarget(session, files, name, kind, new_name));
  if (target.old_name() == new_name) return ProjectEdits(files.size());
  return Renamer(session, std::move(target)).InProject(files);
}

}  // namespace

Result<ProjectEdits> PlanRename(const Session& session, std::span<const SourceFile> files,
                                std::string_view old_name, std::string_view new_name) {
  return Guarded([&]() -> Result<ProjectEdits> {
    ASSIGN_OR_RETURN(const Name name, ParseName(old_name));
    return RenameInProject(session, files, name, std::nullopt, new_name);
  });
}

Result<ProjectEdits> PlanRename(const Session& session, std::span<const SourceFile> files,
                                const Symbol& symbol, size_t file, std::string_view new_name) {
  return Guarded([&]() -> Result<ProjectEdits> {
    if (symbol.is_local()) {
      ASSIGN_OR_RETURN(std::string name, ParseNewName(new_name, {}));
      return Renamer(session, {symbol, std::move(name)}).InStatement(files, file);
    }
    if (symbol.kind == Symbol::Kind::kMacro || symbol.owner.catalog.empty()) {
      return Error(ErrorCode::kNotSupported, "a macro, or a column of a file, cannot be renamed")
          .ToStatus();
    }
    Name name = ToName(ShortestName(symbol.owner));
    if (symbol.kind == Symbol::Kind::kColumn) name.push_back({symbol.name});
    return RenameInProject(session, files, name, symbol.kind, new_name);
  });
}

}  // namespace bowstring
