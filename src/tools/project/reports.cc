#include "bowstring/reports.h"

#include <filesystem>
#include <set>

#include <arrow/util/uri.h>
#include <nlohmann/json.hpp>

#include "bowstring/format.h"
#include "bowstring/version.h"
#include "common/collections.h"
#include "common/text_position.h"

namespace bowstring {
namespace {

using SarifJson = nlohmann::ordered_json;

bool HasPlace(const Diagnostic& finding, Span span) {
  return finding.source != nullptr && finding.step.empty() && span.end <= finding.source->size();
}

// Services match paths with those of the repository, which is where they run the check.
std::filesystem::path ReportedPath(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  const std::filesystem::path relative =
      path.lexically_relative(std::filesystem::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

std::string FullMessage(const Diagnostic& finding) {
  return finding.message + (finding.detail.empty() ? "" : "\ndetail: " + finding.detail) +
         (finding.hint.empty() ? "" : "\nhint: " + finding.hint);
}

// `special` are percent-encoded, which is the only escape that workflow commands have.
std::string ForWorkflow(std::string_view text, std::string_view special) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string escaped;
  for (const char byte : Harmless(text, "\r\n")) {
    if (special.find(byte) == std::string_view::npos) {
      escaped += byte;
    } else {
      escaped += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return escaped;
}

SarifJson ArtifactLocation(const std::string& file) {
  const std::string path = ReportedPath(file);
  const std::string uri = JoinTexts(Map(SplitText(path, '/'), arrow::util::UriEscape), "/");
  return {{"uri", path.starts_with('/') ? "file://" + uri : uri}};
}

SarifJson Region(const Diagnostic& finding, Span span) {
  const auto begin = TextPosition::Of(finding.source, span.begin);
  const auto end = TextPosition::Of(finding.source, span.end);
  return {{"startLine", begin.line},
          {"startColumn", begin.column},
          {"endLine", end.line},
          {"endColumn", end.column}};
}

SarifJson SarifLocation(const Diagnostic& finding, Span span) {
  SarifJson place = {{"artifactLocation", ArtifactLocation(finding.file)}};
  if (HasPlace(finding, span) && !span.empty()) place["region"] = Region(finding, span);
  return {{"physicalLocation", place}};
}

// Braces would be taken for placeholders, and brackets for links.
SarifJson SarifMessage(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("](")) escaped += '\\';
    escaped.append(text[i] == '{' || text[i] == '}' ? 2 : 1, text[i]);
  }
  return {{"text", escaped}};
}

SarifJson SarifFix(const Diagnostic& finding, const Fix& fix) {
  const SarifJson replacement = {{"deletedRegion", Region(finding, fix.span)},
                                 {"insertedContent", {{"text", fix.replacement}}}};
  const SarifJson change = {{"artifactLocation", ArtifactLocation(finding.file)},
                            {"replacements", SarifJson::array({replacement})}};
  return {{"description",
           SarifMessage(fix.description.empty() ? "write " + fix.replacement : fix.description)},
          {"artifactChanges", SarifJson::array({change})}};
}

SarifJson SarifResult(const Diagnostic& finding) {
  SarifJson result = {{"ruleId", ErrorCodeName(finding.code)},
                      {"level", finding.is_warning() ? "warning" : "error"},
                      {"message", SarifMessage(FullMessage(finding))}};
  if (finding.file.empty()) return result;
  result["locations"].push_back(SarifLocation(finding, finding.span));
  for (const Label& label : finding.labels) {
    SarifJson related = SarifLocation(finding, label.span);
    related["id"] = result["relatedLocations"].size();
    related["message"] = SarifMessage(label.text);
    result["relatedLocations"].push_back(std::move(related));
  }
  for (const Fix& fix : finding.fixes) {
    if (HasPlace(finding, fix.span)) result["fixes"].push_back(SarifFix(finding, fix));
  }
  return result;
}

}  // namespace

std::string FormatForGitHub(const Diagnostic& finding) {
  std::string properties;
  if (!finding.file.empty()) {
    properties = "file=" + ForWorkflow(ReportedPath(finding.file).string(), "%\r\n:,") + ",";
    if (HasPlace(finding, finding.span) && !finding.span.empty()) {
      const auto begin = TextPosition::Of(finding.source, finding.span.begin);
      const auto end = TextPosition::Of(finding.source, finding.span.end);
      properties += Concat("line=", begin.line, ",endLine=", end.line, ",");
      // GitHub takes columns only within one line.
      if (begin.line == end.line)
        properties += Concat("col=", begin.column, ",endColumn=", end.column, ",");
    }
  }
  return Concat("::", finding.is_warning() ? "warning " : "error ", properties,
                "title=", ErrorCodeName(finding.code),
                "::", ForWorkflow(FullMessage(finding), "%\r\n"));
}

std::string FormatSarif(const std::vector<Diagnostic>& findings) {
  std::set<std::string_view> codes;
  for (const Diagnostic& finding : findings) codes.insert(ErrorCodeName(finding.code));
  const SarifJson driver = {
      {"name", "bowstring"},
      {"version", Version()},
      {"rules", Map(codes, [](std::string_view code) { return SarifJson{{"id", code}}; })}};
  const SarifJson run = {{"tool", {{"driver", driver}}},
                         {"columnKind", "unicodeCodePoints"},
                         {"results", Map(findings, SarifResult)}};
  const SarifJson log = {{"$schema",
                          "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                          "sarif-schema-2.1.0.json"},
                         {"version", "2.1.0"},
                         {"runs", SarifJson::array({run})}};
  return log.dump(2, ' ', false, SarifJson::error_handler_t::replace);
}

}  // namespace bowstring
