// The requests that answer with edits. It is the client that makes them.
#include "common/collections.h"
#include "tools/checker.h"
#include "tools/lsp/requests.h"
#include "tools/lsp/slice.h"
#include "tools/refactor/rename.h"

namespace bowstring::lsp {
namespace {

std::string TitleOf(const Fix& fix) {
  if (fix.description.empty())
    return fix.replacement.empty() ? "Remove it" : "Write " + fix.replacement;
  return AsciiUpper(fix.description.substr(0, 1)) + fix.description.substr(1);
}

Status CheckRenamable(const NameAtCursor& name, IncrementalCheck* check) {
  const Symbol& symbol = name.uses[0].symbol;
  if (symbol.kind == Symbol::Kind::kMacro)
    return Error(ErrorCode::kNotSupported, "a macro cannot be renamed").ToStatus();
  // The server could change only its uses, and would then report each of them.
  if (FindDefinitions(check, name).empty()) {
    return Error(ErrorCode::kNotSupported, "this name is not declared in any file of the project")
        .ToStatus();
  }
  if (std::ranges::all_of(name.uses, [&](const NameUse& use) { return use.symbol == symbol; }))
    return Status::OK();
  return Error(ErrorCode::kAmbiguousColumn, "this name stands for a column of each side of a join")
      .Hint("rename one of them at another place")
      .ToStatus();
}

Slice::Files FilesToRename(const NameAtCursor& name, const std::string& new_name,
                           IncrementalCheck* check) {
  const Symbol& symbol = name.uses[0].symbol;
  Slice slice(check);
  slice.AddUpstream(name.place);
  // So that a clash with the new name shows.
  if (const Result<Name> parts = ParseName(new_name);
      parts.ok() && symbol.kind == Symbol::Kind::kTable)
    slice.AddDefinitions(check->IdOf(parts->back().text));
  if (!symbol.is_local()) slice.AddDownstream(check->IdOf(symbol.owner.table), name.place.file);
  return slice.ToFiles();
}

}  // namespace

bool DocumentRequest::Wants(std::string_view kind) const {
  const Json& only = MemberAt(params_, {"context", "only"});
  return only.empty() || std::ranges::any_of(only, [&](const Json& wanted) {
           return Concat(kind, '.').starts_with(wanted.get<std::string>() + '.');
         });
}

void DocumentRequest::AddFixes(Json* actions) const {
  const Span range = map_.SpanOf(params_.at("range"));
  for (const size_t file : files_) {
    for (const Workspace::Finding& finding : workspace_.FindingsIn(file)) {
      if (!finding.is_here || finding.span.end < range.begin || finding.span.begin > range.end)
        continue;
      const std::vector<Fix>& fixes = finding.diagnostic->fixes;
      for (const Fix& fix : fixes) {
        Json& action = actions->emplace_back(Json{
            {"title", TitleOf(fix)},
            {"kind", "quickfix"},
            {"diagnostics", Json::array({DiagnosticOf(finding, map_, workspace_, conventions_)})},
            {"isPreferred", fixes.size() == 1}});
        AddEdits(map_, {&fix, 1}, conventions_, &action["edit"]);
      }
    }
  }
}

void DocumentRequest::AddQualifying(Json* actions) const {
  std::vector<Fix> insertions;
  for (const size_t file : files_) {
    Analyzer analyzer = check_.Walk({file, 0});
    const Result<std::vector<Fix>> own = QualifyFile(&analyzer, check_.files()[file]->source);
    // Its errors are shown already.
    if (!own.ok()) return;
    Extend(&insertions, *own);
  }
  if (insertions.empty()) return;
  Json& action =
      actions->emplace_back(Json{{"title", "Qualify this file"}, {"kind", kQualifyAction}});
  AddEdits(map_, insertions, conventions_, &action["edit"]);
}

Result<Json> DocumentRequest::CodeActions() {
  Json actions = Json::array();
  if (Wants("quickfix")) AddFixes(&actions);
  if (Wants(kQualifyAction)) AddQualifying(&actions);
  return actions;
}

Result<Json> DocumentRequest::PrepareRename() {
  const std::optional<NameAtCursor> name = FindName();
  if (!name) return Json();
  RETURN_IF_ERROR(CheckRenamable(*name, &check_));
  const Span span = name->uses[0].span;
  return Json{{"range", map_.RangeOf(span)},
              {"placeholder", map_.document().text->substr(span.begin, span.end - span.begin)}};
}

Result<Json> DocumentRequest::Rename() {
  const auto& new_name = params_.at("newName").get_ref<const std::string&>();
  const std::optional<NameAtCursor> name = FindName();
  if (!name) return Error(ErrorCode::kInvalidArgument, "there is no name here").ToStatus();
  RETURN_IF_ERROR(CheckRenamable(*name, &check_));
  const Slice::Files files = FilesToRename(*name, new_name, &check_);
  const size_t own = std::ranges::find(files.places, name->place.file) - files.places.begin();
  ASSIGN_OR_RETURN(const ProjectEdits edits, PlanRename(check_.session(), files.sources,
                                                        name->uses[0].symbol, own, new_name));
  // A document can be several files, or be read twice.
  std::map<std::string, std::pair<ClientText, std::vector<Fix>>> documents;
  for (size_t i = 0; i < edits.size(); ++i) {
    const std::optional<size_t> place = files.places[i];
    const auto document = place && !edits[i].empty() ? workspace_.DocumentOf(*place) : std::nullopt;
    if (!document) continue;
    std::vector<Fix>& all =
        documents.try_emplace(document->uri, *document, std::vector<Fix>()).first->second.second;
    const auto is_same = [](const Fix& a, const Fix& b) {
      return a.span == b.span && a.replacement == b.replacement;
    };
    if (all.empty() || all.back().span.end < edits[i][0].span.begin) {
      Extend(&all, edits[i]);
    } else if (std::ranges::search(all, edits[i], is_same).empty()) {
      return Error(ErrorCode::kUnsafeRename, QuoteString(files.sources[i].path),
                   " is read twice, and would need other edits each time")
          .ToStatus();
    }
  }
  Json edit = Json::object();
  for (const auto& [uri, document] : documents)
    AddEdits({document.first, conventions_}, document.second, conventions_, &edit);
  return edit;
}

}  // namespace bowstring::lsp
