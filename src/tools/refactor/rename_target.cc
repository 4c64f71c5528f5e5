#include "tools/refactor/rename_target.h"

#include "plan/table_source.h"
#include "tools/refactor/meaning.h"

namespace bowstring {
namespace {

// A table may come and go, or gain its column late, so it looks again whenever that could happen.
class TargetFinder {
 public:
  TargetFinder(const Session& session, const Name& name, std::optional<Symbol::Kind> kind,
               const std::string& new_name)
      : analyzer_(session.Clone(), {}),
        name_(name),
        owner_(name.begin(), name.end() - 1),
        new_name_(new_name),
        may_be_table_(kind != Symbol::Kind::kColumn),
        may_be_column_(kind != Symbol::Kind::kTable && name.size() > 1) {}

  Result<RenameTarget> Find(std::span<const SourceFile> files) {
    Look(/*is_outside=*/true);
    for (const SourceFile& file : files) {
      for (std::vector<Token>& tokens : SplitStatements(*file.text)) {
        const AnalyzedStatement statement = analyzer_.Analyze(file, std::move(tokens));
        if (const Diagnostic* error = PlanningErrorOf(statement)) return error->ToStatus();
        const auto table = DefinedTable(statement, analyzer_.session().catalog());
        const bool attaches =
            statement.bound && std::holds_alternative<BoundAttach>(*statement.bound);
        if (attaches || (table && IsOfInterest(table->table))) Look(attaches);
      }
    }
    if (table_ && column_) {
      return Error(ErrorCode::kAmbiguousColumn, JoinNameParts(name_),
                   " is both a table and a column")
          .Hint("start the name with its catalog and schema")
          .ToStatus();
    }
    if (!table_ && !column_) return may_be_column_ ? column_failure_ : table_failure_;
    RETURN_IF_ERROR(table_ ? table_clash_ : column_clash_);
    return RenameTarget(table_ ? *table_ : *column_);
  }

 private:
  bool IsOfInterest(const std::string& table) const {
    return EqualsIgnoreCase(table, name_.back().text) || EqualsIgnoreCase(table, new_name_) ||
           (may_be_column_ && EqualsIgnoreCase(table, owner_.back().text));
  }

  void Look(bool is_outside) {
    if (may_be_table_ && !table_) table_failure_ = LookForTable(is_outside);
    if (may_be_table_ && table_clash_.ok()) table_clash_ = CheckTableNameIsFree();
    if (!may_be_column_) return;
    const Status outcome = LookForColumn(is_outside);
    // That the table is not there yet says least about what is wrong.
    if (column_failure_.ok() || Diagnostic::From(outcome).code != ErrorCode::kUnknownTable)
      column_failure_ = outcome;
  }

  Result<Qualifier> Place(const Name& table) const {
    const Catalog& catalog = analyzer_.session().catalog();
    ASSIGN_OR_RETURN(const auto entry, catalog.Lookup(table));
    return entry ? Qualifier(entry->name) : catalog.Locate(table);
  }

  Status LookForTable(bool is_outside) {
    RETURN_IF_ERROR(analyzer_.Open(name_));
    ASSIGN_OR_RETURN(Qualifier place, Place(name_));
    table_ = {{Symbol::Kind::kTable, std::move(place)}, new_name_, is_outside};
    return Status::OK();
  }

  Status CheckTableNameIsFree() const {
    Name renamed = owner_;
    renamed.push_back({new_name_});
    if (EqualsIgnoreCase(new_name_, name_.back().text) ||
        !analyzer_.session().catalog().Lookup(renamed).ValueOr(std::nullopt))
      return Status::OK();
    return Error(ErrorCode::kAlreadyExists, "there is a table or view ", JoinNameParts(renamed),
                 " already")
        .ToStatus();
  }

  Status LookForColumn(bool is_outside) {
    ASSIGN_OR_RETURN(const Relation table, analyzer_.Open(owner_));
    ASSIGN_OR_RETURN(Qualifier place, Place(owner_));
    const Result<int> column = FindColumn(table.names, {&name_.back(), 1});
    for (const int other : table.names.IndicesNamed(new_name_)) {
      if (column.ok() && other == *column) continue;
      column_clash_ = Error(ErrorCode::kDuplicateColumn, JoinNameParts(ShortestName(place)),
                            " already has a column ", Quoted(table.names.field(other).name()))
                          .ToStatus();
    }
    if (!column.ok() || column_) return column.status();
    column_ = {{Symbol::Kind::kColumn, std::move(place), table.names.field(*column).name()},
               new_name_,
               is_outside};
    return Status::OK();
  }

  Analyzer analyzer_;
  const Name& name_;
  Name owner_;
  const std::string& new_name_;
  bool may_be_table_;
  bool may_be_column_;
  std::optional<RenameTarget> table_, column_;
  Status table_failure_, column_failure_;
  Status table_clash_, column_clash_;
};

}  // namespace

Result<RenameTarget> FindRenameTarget(const Session& session, std::span<const SourceFile> files,
                                      const Name& name, std::optional<Symbol::Kind> kind,
                                      const std::string& new_name) {
  return TargetFinder(session, name, kind, new_name).Find(files);
}

}  // namespace bowstring
