#include "tools/lsp/messages.h"

namespace bowstring::lsp {
namespace {

enum class Severity : uint8_t { kError = 1, kWarning, kInformation };

bool Lists(const Json& list, const char* wanted) {
  return list.is_array() &&
         std::ranges::any_of(list, [&](const Json& own) { return own == wanted; });
}

}  // namespace

Conventions Conventions::Of(const Json& capabilities) {
  const auto at = [&](std::initializer_list<const char*> path) -> const Json& {
    return MemberAt(capabilities, path);
  };
  return {
      .encoding =
          Lists(at({"general", "positionEncodings"}), "utf-8") ? Encoding::kUtf8 : Encoding::kUtf16,
      .has_markdown = Lists(at({"textDocument", "hover", "contentFormat"}), "markdown"),
      .has_versioned_edits = at({"workspace", "workspaceEdit", "documentChanges"}) == true,
      .prepares_renames = at({"textDocument", "rename", "prepareSupport"}) == true,
      .watches_files = at({"workspace", "didChangeWatchedFiles", "dynamicRegistration"}) == true,
  };
}

uint32_t DocumentMap::OffsetOf(const Json& position) const {
  const auto count = [&](const char* key) {
    return static_cast<size_t>(std::clamp<double>(position.at(key).get<double>(), 0, UINT32_MAX));
  };
  return lines_.OffsetOf({count("line"), count("character")});
}

Span DocumentMap::SpanOf(const Json& range) const {
  const auto [begin, end] = std::minmax({OffsetOf(range.at("start")), OffsetOf(range.at("end"))});
  return {begin, end};
}

Json DocumentMap::RangeOf(Span span) const {
  const auto position = [&](uint32_t offset) -> Json {
    const auto [line, character] = lines_.PositionOf(offset);
    return {{"line", line}, {"character", character}};
  };
  return {{"start", position(span.begin)}, {"end", position(span.end)}};
}

Json DocumentMap::LocationOf(Span span) const {
  return {{"uri", document_.uri}, {"range", RangeOf(span)}};
}

std::string MessageOf(const Diagnostic& diagnostic) {
  return Concat(diagnostic.message, diagnostic.detail.empty() ? "" : "\n", diagnostic.detail,
                diagnostic.hint.empty() ? "" : "\nhint: ", diagnostic.hint);
}

Json DiagnosticOf(const Workspace::Finding& finding, const DocumentMap& map,
                  const Workspace& workspace, const Conventions& conventions) {
  const Diagnostic& found = *finding.diagnostic;
  Json diagnostic = {{"range", map.RangeOf(finding.span)},
                     {"severity", found.is_warning() ? Severity::kWarning : Severity::kError},
                     {"code", ErrorCodeName(found.code)},
                     {"source", "bowstring"},
                     {"message", MessageOf(found)}};
  // The SQL may well be right.
  if (conventions.is_offline && found.code == ErrorCode::kAccessDenied) {
    diagnostic["severity"] = Severity::kInformation;
    diagnostic["message"] =
        Concat("not checked: ", found.message, "\nthe language server opens only local files\n",
               "hint: to let it open a URL, start it with --set allowed_directories=/,URL");
  }
  const auto relate = [&](const DocumentMap& where, Span span, const std::string& text) {
    diagnostic["relatedInformation"].push_back(
        {{"location", where.LocationOf(span)}, {"message", text}});
  };
  if (finding.is_here) {
    for (const Label& label : found.labels) relate(map, label.span, label.text);
  } else if (const auto file = workspace.FileWith(found.source)) {
    if (const auto document = workspace.DocumentOf(*file))
      relate({*document, conventions}, found.span, "in this view, which the statement reads");
  } else {
    diagnostic["message"].get_ref<std::string&>() += "\nthis is in SQL that the statement runs";
  }
  return diagnostic;
}

void AddEdits(const DocumentMap& map, std::span<const Fix> edits, const Conventions& conventions,
              Json* workspace_edit) {
  Json list = Json::array();
  for (const Fix& edit : edits)
    list.push_back({{"range", map.RangeOf(edit.span)}, {"newText", edit.replacement}});
  const ClientText& document = map.document();
  if (!conventions.has_versioned_edits) {
    (*workspace_edit)["changes"][document.uri] = std::move(list);
    return;
  }
  const Json version = document.version ? Json(*document.version) : Json();
  (*workspace_edit)["documentChanges"].push_back(
      {{"textDocument", {{"uri", document.uri}, {"version", version}}},
       {"edits", std::move(list)}});
}

}  // namespace bowstring::lsp
