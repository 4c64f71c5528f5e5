#include "functions/json/path.h"

#include <algorithm>
#include <utility>

#include "common/identifier.h"
#include "runtime/large_values.h"
#include "runtime/steps.h"
#include "types/text_cursor.h"

namespace bowstring::json {
namespace {

constexpr size_t kMostIndexDigits = 18;

bool IsBareKey(std::string_view path) { return !path.empty() && path[0] != '$' && path[0] != '/'; }

}  // namespace

// Each function gives false if the text is malformed, and leaves it at the fault.
class Path::Reader : public TextCursor {
 public:
  bool ReadJsonPath() {
    while (!text.empty()) {
      if (!(Take('.') ? ReadAfterDot() : Take('[') && ReadSubscript())) return false;
    }
    return true;
  }

  void ReadPointer() {
    while (Take('/')) {
      TextCursor token{While([](char c) { return c != '/'; })};
      Step& step = steps.emplace_back(Step{.key = ""});
      TextCursor digits = token;
      const int64_t index = digits.Take('0') ? 0 : digits.Number(1, kMostIndexDigits);
      if (index >= 0 && digits.text.empty()) step.index = index;
      while (step.key && !token.text.empty()) {
        if (token.Take("~0")) {
          *step.key += '~';
        } else if (token.Take("~1")) {
          *step.key += '/';
        } else if (token.Take('~')) {
          step.key.reset();
        } else {
          *step.key += token.While([](char c) { return c != '~'; });
        }
      }
    }
  }

  std::vector<Step> steps;

 private:
  bool Add(Step step) {
    steps.push_back(std::move(step));
    return true;
  }

  bool ReadAfterDot() {
    using enum Step::Kind;
    if (Take("**") || Take(".*")) return Add({text.empty() ? kDescendants : kSelfAndDescendants});
    if (Take('*')) return Add({kMembers});
    if (Take('.')) {
      Add({kSelfAndDescendants});
      if (Take('[')) return ReadSubscript();
    }
    if (Take('"')) return ReadQuotedKey();
    const std::string_view key = While([](char c) { return c != '.' && c != '['; });
    return !key.empty() && Add({.key = std::string(key)});
  }

  bool ReadQuotedKey() {
    std::string key;
    while (!Take('"')) {
      if (text.empty()) return false;
      if (text.starts_with("\\\"") || text.starts_with("\\\\")) text.remove_prefix(1);
      key += text[0];
      text.remove_prefix(1);
    }
    return Add({.key = std::move(key)});
  }

  // # is the array's length, so that [#] is the place after its end.
  bool ReadSubscript() {
    if (Take("*]")) return Add({Step::Kind::kElements});
    if (Take("#]")) return Add({});
    const bool is_from_length = Take("#-");
    const bool is_negative = is_from_length || Take('-');
    const int64_t count = Number(1, kMostIndexDigits);
    if (count < 0 || !Take(']')) return false;
    return Add(is_from_length && count == 0 ? Step() : Step{.index = is_negative ? -count : count});
  }
};

Result<Path> Path::Parse(std::string_view text) {
  CheckRoom(text.size() * sizeof(Step));
  CountStep(text.size());
  Reader reader;
  reader.text = text;
  if (IsBareKey(text)) {
    reader.steps.push_back({.key = std::string(text)});
  } else if (!reader.Take('$')) {
    reader.ReadPointer();
  } else if (!reader.ReadJsonPath()) {
    return Error(ErrorCode::kInvalidArgument, "cannot read the JSON path ", QuoteString(text))
        .Detail(reader.text.empty() ? "it ends too soon"
                                    : "it goes wrong at " + QuoteString(reader.text))
        .Hint("write a path such as $.items[0].\"unit price\"")
        .ToStatus();
  }
  Path path;
  path.steps_ = std::move(reader.steps);
  for (const Step& step : path.steps_) path.has_wildcard_ |= step.kind != Step::Kind::kChild;
  return path;
}

Result<Path> Path::Read(const Vector& paths, size_t row) {
  if (paths.type() == PhysicalType::kString) return Parse(paths.At<StringRef>(row).view());
  Path path;
  path.steps_.push_back({.index = paths.At<int64_t>(row)});
  return path;
}

Status Path::CheckHasNoWildcard(std::string_view where) const {
  if (!has_wildcard_) return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "a JSON path cannot have a wildcard ", where)
      .ToStatus();
}

const Node* Path::Step::Child(const Node& parent) const {
  if (parent.kind == json::Kind::kObject) return key ? parent.Member(*key) : nullptr;
  return index ? parent.Element(*index) : nullptr;
}

const Node* Path::Find(const Node& root) const {
  const Node* node = &root;
  for (size_t i = 0; i < steps_.size() && node != nullptr; ++i) node = steps_[i].Child(*node);
  return node;
}

std::vector<const Node*> Path::FindAll(const Node& root) const {
  std::vector<const Node*> found = {&root};
  const auto add_children = [&](const Node& parent) {
    CheckGrowth(found, parent.size);
    CountStep(parent.size + 1);
    for (const Node& child : parent) found.push_back(&child);
  };
  for (const Step& step : steps_) {
    for (const Node* node : std::exchange(found, {})) {
      if (step.kind == Step::Kind::kChild) {
        if (const Node* child = step.Child(*node)) found.push_back(child);
      } else if (step.kind == Step::Kind::kMembers || step.kind == Step::Kind::kElements) {
        if ((node->kind == Kind::kObject) == (step.kind == Step::Kind::kMembers))
          add_children(*node);
      } else {
        // Breadth first, with the result as the queue.
        size_t next = found.size();
        step.kind == Step::Kind::kDescendants ? add_children(*node) : found.push_back(node);
        while (next < found.size()) add_children(*found[next++]);
      }
    }
  }
  return found;
}

void AppendKeyStep(std::string_view key, std::string* path) {
  *path += '.';
  if (!key.empty() && key[0] != '"' && key[0] != '*' &&
      key.find_first_of(".[") == std::string_view::npos) {
    *path += key;
    return;
  }
  *path += '"';
  for (const char c : key) {
    if (c == '"' || c == '\\') *path += '\\';
    *path += c;
  }
  *path += '"';
}

std::string PathOfKey(std::string_view key) {
  if (IsBareKey(key)) return std::string(key);
  std::string path = "$";
  AppendKeyStep(key, &path);
  return path;
}

}  // namespace bowstring::json
