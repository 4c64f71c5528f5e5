// Places in a document.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/json/document.h"

namespace bowstring::json {

// By default, the whole document.
class Path {
 public:
  // A JSONPath if it starts with $, a JSON Pointer (RFC 6901) if it is empty or starts with /, and
  // otherwise one key. Fails with invalid_argument.
  static Result<Path> Parse(std::string_view text);
  // From a text, or from a BIGINT, which is an array's index. The row is not NULL.
  static Result<Path> Read(const Vector& paths, size_t row);

  bool has_wildcard() const { return has_wildcard_; }
  // Fails if it has a wildcard. `where` completes "a JSON path cannot have a wildcard".
  Status CheckHasNoWildcard(std::string_view where) const;

  // For a path without a wildcard. Null if there is no such value.
  const Node* Find(const Node& root) const;
  std::vector<const Node*> FindAll(const Node& root) const;

 private:
  struct Step {
    enum class Kind : uint8_t { kChild, kMembers, kElements, kDescendants, kSelfAndDescendants };

    const Node* Child(const Node& parent) const;

    Kind kind = Kind::kChild;
    // A step of a pointer may have both. One with neither finds nothing.
    std::optional<std::string> key{};
    std::optional<int64_t> index{};
  };
  class Reader;

  std::vector<Step> steps_;
  bool has_wildcard_ = false;
};

// Adds the step for a key to a JSONPath, in quotes if it needs them.
void AppendKeyStep(std::string_view key, std::string* path);

// A text that Path::Parse takes for just this key.
std::string PathOfKey(std::string_view key);

}  // namespace bowstring::json
