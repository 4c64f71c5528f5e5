// The JSON files that dbt writes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <simdjson.h>

#include "common/error.h"

namespace bowstring {

// Most of an artifact's fields may be missing or null, so whatever is not there reads as empty.
class JsonValue {
 public:
  JsonValue() = default;
  explicit JsonValue(simdjson::dom::element element) : element_(element) {}

  JsonValue operator[](std::string_view key) const;
  bool is_object() const { return element_ && element_->is_object(); }
  bool is_text() const { return element_ && element_->is_string(); }
  std::string text() const;
  int64_t integer() const;
  std::vector<std::pair<std::string, JsonValue>> members() const;
  std::vector<JsonValue> items() const;

 private:
  std::optional<simdjson::dom::element> element_;
};

class DbtArtifact {
 public:
  // Fails unless it is of that kind, such as "manifest", and of one of these versions.
  static Result<DbtArtifact> Read(const std::string& path, std::string_view kind, int oldest,
                                  int newest);

  // Valid while this lives.
  const JsonValue& root() const { return root_; }

 private:
  std::shared_ptr<simdjson::dom::parser> parser_;
  JsonValue root_;
};

Status NotAnArtifact(const std::string& path, std::string_view why);

}  // namespace bowstring
