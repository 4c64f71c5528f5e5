#include "tools/project/rewrite.h"

#include <map>
#include <set>
#include <utility>

#include "common/collections.h"
#include "tools/checker.h"
#include "tools/edits.h"
#include "tools/project/dot_commands.h"
#include "tools/refactor/rename.h"

namespace bowstring {
namespace {

using DocumentEdits = std::map<DocumentPtr, std::vector<Fix>>;

Status CannotEdit(const SourceFile& file) {
  return Error(ErrorCode::kNotSupported, "cannot edit ",
               file.path.empty() ? "the tables of a dbt project" : QuoteString(file.path))
      .Detail("dbt generates it, so the edit would not last")
      .Hint("change the project's own files, and run dbt compile")
      .ToStatus();
}

// Sorts the edits, and leaves those that touch an earlier one to the next round.
void KeepDisjoint(std::vector<Fix>* edits) {
  std::ranges::stable_sort(*edits, {}, [](const Fix& edit) { return edit.span.begin; });
  std::vector<Fix> kept;
  for (Fix& edit : *edits) {
    if (kept.empty() || kept.back().span.end < edit.span.begin) kept.push_back(std::move(edit));
  }
  *edits = std::move(kept);
}

// False if that has changed nothing.
bool Apply(const DocumentEdits& edits) {
  bool has_changed = false;
  for (const auto& [document, own] : edits) {
    auto edited = std::make_shared<const std::string>(ApplyEdits(*document->text, own));
    has_changed |= *edited != *document->text;
    document->text = std::move(edited);
  }
  return has_changed;
}

bool AsksForQualifier(const Diagnostic& finding) {
  return finding.code == ErrorCode::kUnqualifiedColumn || finding.code == ErrorCode::kOuterColumn;
}

// Where the names start of what the file creates, changes or drops.
std::set<uint32_t> TargetsIn(const SourceFile& file) {
  std::set<uint32_t> starts;
  for (const Mention& mention : FootprintOf(file).mentions) {
    if (mention.action == Mention::Action::kRead) continue;
    for (const Identifier& part : mention.name) starts.insert(part.span.begin);
  }
  for (const std::vector<Token>& tokens : SplitStatements(*file.text)) {
    if (tokens[0].key != "alter") continue;
    for (const Token& token : tokens) starts.insert(token.span.begin);
  }
  return starts;
}

// Some fixes are the only one on offer, but too bold to apply unasked.
class FixFilter {
 public:
  bool Allows(const Diagnostic& finding, const SourceFile& file) {
    using enum ErrorCode;
    // Grouping by the column is as likely to be meant as any_value, and gives other rows.
    if (finding.code == kUngroupedColumn) return false;
    if (finding.code == kSyntaxError) return true;
    // The nearest name to a dropped orders_2023 is orders_2024.
    const auto [targets, is_new] = targets_.try_emplace(file.text);
    if (is_new) targets->second = TargetsIn(file);
    return !targets->second.contains(finding.fixes[0].span.begin);
  }

 private:
  std::map<TextPtr, std::set<uint32_t>> targets_;
};

// But for those of AsksForQualifier.
Result<DocumentEdits> OnlyFixes(const Arrangement& project, const std::vector<Diagnostic>& found) {
  std::map<TextPtr, Input::Part> parts;
  for (const Input::Part& part : project.Parts()) parts.emplace(part.file.text, part);
  DocumentEdits edits;
  FixFilter filter;
  for (const Diagnostic& finding : found) {
    // A fault in a view of the session is in none of the texts.
    const auto part = parts.find(finding.source);
    if (finding.fixes.size() != 1 || part == parts.end()) continue;
    if (AsksForQualifier(finding) || !filter.Allows(finding, part->second.file)) continue;
    if (part->second.document == nullptr) return CannotEdit(part->second.file);
    edits[part->second.document].push_back(finding.fixes[0]);
  }
  for (auto& [document, own] : edits) KeepDisjoint(&own);
  return edits;
}

// A file that runs twice must need the same edits each time.
Result<DocumentEdits> ByDocument(const std::vector<Input::Part>& parts, const ProjectEdits& edits) {
  // A part of a document is known by where it ends.
  std::map<std::pair<DocumentPtr, size_t>, std::string> outcomes;
  DocumentEdits merged;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& [file, document] = parts[i];
    if (document == nullptr && !edits[i].empty()) return CannotEdit(file);
    if (document == nullptr) continue;
    const std::string edited = ApplyEdits(*file.text, edits[i]);
    const auto [outcome, is_new] = outcomes.try_emplace({document, file.text->size()}, edited);
    if (is_new) Extend(&merged[document], edits[i]);
    if (outcome->second == edited) continue;
    return Error(ErrorCode::kUnsafeRename, QuoteString(file.path),
                 " runs more than once, and would need other edits each time")
        .ToStatus();
  }
  return merged;
}

// A warning's own fix would rename a result column such as `sum(total)`. These edits add an AS.
Result<DocumentEdits> QualifierFixes(const Session& session, const Arrangement& project) {
  const std::vector<Input::Part> parts = project.Parts();
  Analyzer analyzer(session.Clone(), {.tries_fixes = false});
  return ByDocument(parts, Map(parts, [&](const Input::Part& part) {
                      return QualifyDoubtfulNames(&analyzer, part.file);
                    }));
}

// What keeps the next text out of this one's last statement or comment.
std::string SeparatorAfter(const std::string& text) {
  const std::vector<Span> commands = FindDotCommands(text);
  const auto statements = SplitStatements(text.substr(commands.empty() ? 0 : commands.back().end));
  const bool is_open = !statements.empty() && statements.back().back().span.empty();
  return Concat(text.empty() || text.ends_with('\n') ? "" : "\n", is_open ? ";\n" : "");
}

Result<std::string> QualifyInput(Analyzer* analyzer, const Input& input) {
  std::vector<Fix> own;
  for (const Input::Part& part : input.parts) {
    ASSIGN_OR_RETURN(const std::vector<Fix> insertions, QualifyFile(analyzer, part.file));
    if (input.document != nullptr ? part.document == input.document : part.file.model.has_value())
      Extend(&own, insertions);
  }
  if (input.document != nullptr) return ApplyEdits(*input.document->text, own);
  const SourceFile& first = input.parts[0].file;
  return first.model ? ApplyEdits(*first.text, own) : "";
}

}  // namespace

Result<std::vector<Diagnostic>> FixProject(const Session& session, Sources* sources) {
  // One fix can bring the next fault to light. Nothing proves that this ends, hence the limit.
  constexpr int kMostRounds = 100;
  for (int round = 0;; ++round) {
    ASSIGN_OR_RETURN(const Arrangement project, Arrangement::Of(session, sources));
    ASSIGN_OR_RETURN(std::vector<Diagnostic> found, project.Check(session));
    ASSIGN_OR_RETURN(const DocumentEdits edits, OnlyFixes(project, found));
    if (round == kMostRounds) return found;
    if (Apply(edits)) continue;
    if (std::ranges::none_of(found, AsksForQualifier)) return found;
    ASSIGN_OR_RETURN(const DocumentEdits qualifiers, QualifierFixes(session, project));
    if (!Apply(qualifiers)) return found;
  }
}

Status RenameInProject(const Session& session, Sources* sources, std::string_view old_name,
                       std::string_view new_name) {
  ASSIGN_OR_RETURN(const Arrangement project, Arrangement::Of(session, sources));
  ASSIGN_OR_RETURN(const std::vector<SourceFile> files, project.Files());
  ASSIGN_OR_RETURN(const ProjectEdits edits, PlanRename(session, files, old_name, new_name));
  ASSIGN_OR_RETURN(const DocumentEdits merged, ByDocument(project.Parts(), edits));
  Apply(merged);
  return Status::OK();
}

Result<std::string> QualifyProject(const Session& session, Sources* sources) {
  ASSIGN_OR_RETURN(const Arrangement project, Arrangement::Of(session, sources));
  RETURN_IF_ERROR(project.Files());
  Analyzer analyzer(session.Clone(), {});
  std::string script, separator;
  for (const Input& input : project.inputs) {
    ASSIGN_OR_RETURN(const std::string text, QualifyInput(&analyzer, input));
    if (script.empty() && input.document != nullptr) script = input.document->mark;
    script += std::exchange(separator, SeparatorAfter(text)) + text;
  }
  return script;
}

}  // namespace bowstring
