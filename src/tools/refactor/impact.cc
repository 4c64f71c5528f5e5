// The project is bound twice, side by side: as it is, and with the change. Each statement's errors
// and meaning are then compared.
#include "tools/refactor/impact.h"

#include <set>
#include <utility>

#include "common/collections.h"
#include "plan/table_source.h"
#include "statements/copy.h"
#include "tools/refactor/differences.h"
#include "tools/refactor/schema_change.h"

namespace bowstring {
namespace {

class ImpactFinder {
 public:
  explicit ImpactFinder(const Session& session)
      : before_(session.Clone(), options_), after_(session.Clone(), options_) {}

  Result<std::vector<Diagnostic>> Find(std::span<const SourceFile> files, std::string_view text) {
    ASSIGN_OR_RETURN(SchemaChange change, SchemaChange::Start(text, &before_, &after_, &changed_));
    std::vector<Diagnostic> all;
    for (const SourceFile& file : files) {
      for (const std::vector<Token>& tokens : SplitStatements(*file.text)) {
        const AnalyzedStatement before = before_.Analyze(file, tokens);
        const AnalyzedStatement after = after_.Analyze(file, tokens);
        RETURN_IF_ERROR(CheckNotInterrupted(before) & CheckNotInterrupted(after));
        std::vector<Diagnostic> found = Compare(before, after);
        for (Diagnostic& finding : found) PointInto(file, after, &finding);
        SortAndMerge(&found);
        Extend(&all, found);
        change.Follow(after);
      }
    }
    RETURN_IF_ERROR(change.Finish());
    return all;
  }

 private:
  enum class Fate : uint8_t { kSame, kFails, kMeansOther };

  std::vector<Diagnostic> Compare(const AnalyzedStatement& before, const AnalyzedStatement& after) {
    std::vector<Diagnostic> found = Gained(before.trace.errors, after.trace.errors);
    if (found.empty() && PlanningErrorOf(before) == nullptr) found = UsesOfFailed(before, after);
    if (!found.empty() || PlanningErrorOf(before) != nullptr) {
      NoteFate(before, found.empty() ? Fate::kSame : Fate::kFails);
      if (!found.empty()) LeaveFileUnknown(before);
      return found;
    }
    const StatementVersion old{before, MeaningOf(before, before_.session(), &original_)};
    const StatementVersion now{after, MeaningOf(after, after_.session(), &changed_)};
    found = Gained(old.meaning.certain_failures, now.meaning.certain_failures);
    if (!found.empty()) return found;
    found = ChangedMeaning(old, now, [&](auto& name) { return FateOf(name) == Fate::kMeansOther; });
    // A table keeps its rows, but a view or a macro is its meaning.
    const bool is_table = before.bound && !before.view && before.result() != nullptr;
    NoteFate(before, found.empty() || is_table ? Fate::kSame : Fate::kMeansOther);
    if (auto result = ChangedResult(old, now)) {
      found.push_back(std::move(*result));
      NoteRenamedColumns(old, now);
    }
    return found;
  }

  static std::vector<Diagnostic> Gained(const std::vector<Diagnostic>& before,
                                        std::vector<Diagnostic> after) {
    std::set<std::pair<ErrorCode, uint32_t>> known;
    for (const Diagnostic& error : before) known.emplace(error.code, error.span.begin);
    std::erase_if(after, [&](auto& own) { return known.contains({own.code, own.span.begin}); });
    return after;
  }

  // Checking does not blame a statement for an earlier one's failure, but it would fail too.
  std::vector<Diagnostic> UsesOfFailed(const AnalyzedStatement& statement,
                                       const AnalyzedStatement& after) const {
    const auto* drop = std::get_if<ast::Drop>(&statement.syntax->node);
    std::vector<Diagnostic> found;
    for (const NameUse& use : statement.index->uses) {
      if (use.role != NameUse::Role::kName || FateOf(use.symbol) != Fate::kFails) continue;
      if (drop != nullptr && drop->if_exists) continue;
      const bool is_macro = use.symbol.kind == Symbol::Kind::kMacro;
      found.push_back({.code = is_macro ? ErrorCode::kUnknownFunction : ErrorCode::kUnknownTable,
                       .message = "the statement that makes " +
                                  JoinNameParts(ShortestName(use.symbol.owner)) + " would fail",
                       .span = use.whole});
    }
    // A file has no symbol, but LeaveFileUnknown has marked it.
    if (found.empty() && after.trace.has_unknown_table && !statement.trace.has_unknown_table &&
        drop == nullptr)
      found.push_back(
          {ErrorCode::kFileNotFound, "the COPY that writes a file for this would fail"});
    return found;
  }

  void LeaveFileUnknown(const AnalyzedStatement& failing) const {
    const auto* copy = failing.bound ? std::get_if<BoundCopyTo>(&*failing.bound) : nullptr;
    if (copy == nullptr) return;
    after_.session().catalog().DeclareFile(
        {WrittenPath(*copy), copy->writer.format(), UnknownColumns(), true});
  }

  std::pair<Symbol::Kind, std::string> KeyOf(const Symbol& symbol) const {
    return {symbol.kind, original_.OriginalName(symbol.owner)};
  }

  Fate FateOf(const Symbol& symbol) const {
    const auto found = fates_.find(KeyOf(symbol));
    return found != fates_.end() ? found->second : Fate::kSame;
  }

  // For whatever the statement creates.
  void NoteFate(const AnalyzedStatement& statement, Fate fate) {
    if (const auto table = DefinedTable(statement, before_.session().catalog())) {
      const bool alters = std::holds_alternative<ast::Alter>(statement.syntax->node);
      if (!alters) fates_[KeyOf({Symbol::Kind::kTable, *table})] = fate;
    }
    for (const NameUse& use : statement.index->uses) {
      if (use.role == NameUse::Role::kDeclaration && use.symbol.kind == Symbol::Kind::kMacro)
        fates_[KeyOf(use.symbol)] = fate;
    }
  }

  // A star passes a new name on to the table that is made of it.
  void NoteRenamedColumns(const StatementVersion& before, const StatementVersion& after) {
    const auto table = DefinedTable(after.statement, after_.session().catalog());
    if (!table) return;
    for (const auto& [old, now] : PairColumns(before.meaning.result, after.meaning.result)) {
      if (old != nullptr && now != nullptr)
        changed_.NoteColumnRenamed(*table, old->name, now->name);
    }
  }

  // A fault in a view of the session has its place in a text that is not the project's.
  static void PointInto(const SourceFile& file, const AnalyzedStatement& statement,
                        Diagnostic* finding) {
    if (finding->source != nullptr && finding->source != file.text) {
      *finding = {finding->code, finding->message, "in a view that this statement reads"};
    }
    const Span whole = statement.span();
    if (finding->span.empty() || finding->span.begin < whole.begin || finding->span.end > whole.end)
      finding->span = statement.tokens[0].span;
    finding->source = file.text;
    finding->file = file.path;
  }

  Analyzer::Options options_{.indexes_names = true, .binds_skipped_tables = true};
  Analyzer before_;
  Analyzer after_;
  NumberTable numbers_;
  ProjectVersion original_{&numbers_};
  ProjectVersion changed_{&numbers_};
  std::map<std::pair<Symbol::Kind, std::string>, Fate> fates_;
};

}  // namespace

Result<std::vector<Diagnostic>> FindImpact(const Session& session,
                                           std::span<const SourceFile> files,
                                           std::string_view change) {
  return Guarded([&] { return ImpactFinder(session).Find(files, change); });
}

}  // namespace bowstring
