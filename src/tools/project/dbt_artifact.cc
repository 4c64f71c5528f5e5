#include "tools/project/dbt_artifact.h"

#include <re2/re2.h>

#include "common/identifier.h"
#include "tools/project/document.h"

namespace bowstring {

JsonValue JsonValue::operator[](std::string_view key) const {
  simdjson::dom::element member;
  const bool is_there = element_ && element_->at_key(key).get(member) == simdjson::SUCCESS;
  return is_there ? JsonValue(member) : JsonValue();
}

std::string JsonValue::text() const {
  return is_text() ? std::string(element_->get_string().value_unsafe()) : "";
}

int64_t JsonValue::integer() const {
  return element_ && element_->is_int64() ? element_->get_int64().value_unsafe() : 0;
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string, JsonValue>> all;
  simdjson::dom::object object;
  if (!element_ || element_->get(object) != simdjson::SUCCESS) return all;
  for (const auto member : object) all.emplace_back(member.key, JsonValue(member.value));
  return all;
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> all;
  simdjson::dom::array array;
  if (!element_ || element_->get(array) != simdjson::SUCCESS) return all;
  for (const simdjson::dom::element item : array) all.emplace_back(item);
  return all;
}

Status NotAnArtifact(const std::string& path, std::string_view why) {
  return Error(ErrorCode::kInvalidFile, QuoteString(path), " is not as dbt writes it")
      .Detail(why)
      .ToStatus();
}

Result<DbtArtifact> DbtArtifact::Read(const std::string& path, std::string_view kind, int oldest,
                                      int newest) {
  const Result<Document> document = Document::Read(path);
  if (!document.ok())
    return Error(Diagnostic::From(document.status())).Hint("dbt compile writes it").ToStatus();
  DbtArtifact artifact;
  artifact.parser_ = std::make_shared<simdjson::dom::parser>();
  simdjson::dom::element root;
  if (const auto failure = artifact.parser_->parse(*document->text).get(root))
    return NotAnArtifact(path, Concat("it is not JSON: ", simdjson::error_message(failure)));
  artifact.root_ = JsonValue(root);

  int version = 0;
  if (!RE2::PartialMatch(artifact.root_["metadata"]["dbt_schema_version"].text(),
                         Concat("/", kind, "/v(\\d+)"), &version))
    return NotAnArtifact(path, Concat("metadata.dbt_schema_version does not call it a ", kind));
  if (version < oldest || version > newest) {
    return Error(ErrorCode::kNotSupported, QuoteString(path), " is a ", kind, " of version ",
                 version)
        .Detail("the versions that can be read are ", oldest, " to ", newest)
        .ToStatus();
  }
  if (!artifact.root_["nodes"].is_object()) return NotAnArtifact(path, "it has no nodes");
  return artifact;
}

}  // namespace bowstring
