// simdjson's own tree holds numbers as doubles, so this one is made from its On-Demand tokens.
#include "functions/json/document.h"

#include <cmath>
#include <new>
#include <optional>
#include <string>

#include <fast_float/fast_float.h>
#include <simdjson.h>

#include "functions/convert/conversion.h"
#include "runtime/large_values.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"
#include "types/numbers.h"
#include "types/text_cursor.h"

namespace bowstring::json {
namespace {

constexpr int kDeepest = simdjson::DEFAULT_MAX_DEPTH;

bool OverflowsDouble(std::string_view number) {
  double value = 0;
  fast_float::from_chars(number.data(), number.data() + number.size(), value);
  return std::isinf(value);
}

// Nothing unless it is a number, true, false or null.
std::optional<Kind> KindOfWord(std::string_view word) {
  constexpr size_t kLongestSafeNumber = 308;
  if (word == "null") return Kind::kNull;
  if (word == "true" || word == "false") return Kind::kBoolean;
  TextCursor number{word};
  const auto digits = [&] { return !number.While([](char c) { return IsDigit(c); }).empty(); };
  number.Take('-');
  if (!number.Take('0') && !digits()) return std::nullopt;
  if (number.text.empty()) return Kind::kInteger;
  if (number.Take('.') && !digits()) return std::nullopt;
  const bool has_exponent = number.Take('e') || number.Take('E');
  if (has_exponent && (number.Sign() == 0 || !digits())) return std::nullopt;
  if (!number.text.empty()) return std::nullopt;
  if ((has_exponent || word.size() > kLongestSafeNumber) && OverflowsDouble(word))
    return std::nullopt;
  return Kind::kReal;
}

}  // namespace

const Node* Node::Member(std::string_view name) const {
  if (kind != Kind::kObject) return nullptr;
  CountStep(size);
  for (const Node& member : *this) {
    if (member.key() == name) return &member;
  }
  return nullptr;
}

const Node* Node::Element(int64_t index) const {
  if (index < 0) index += size;
  if (kind != Kind::kArray || index < 0 || index >= size) return nullptr;
  if (extent == size + 1) return this + 1 + index;
  CountStep(index);
  Iterator element = begin();
  for (; index > 0; --index) ++element;
  return &*element;
}

std::string_view TypeName(const Node& node) {
  switch (node.kind) {
    case Kind::kNull:
      return "NULL";
    case Kind::kBoolean:
      return "BOOLEAN";
    case Kind::kString:
      return "VARCHAR";
    case Kind::kArray:
      return "ARRAY";
    case Kind::kObject:
      return "OBJECT";
    case Kind::kReal:
      return "DOUBLE";
    case Kind::kInteger:
      break;
  }
  const std::optional<Int128> value = ParseInteger(node.text);
  if (!value || *value < INT64_MIN || *value > UINT64_MAX) return "DOUBLE";
  return node.text[0] == '-' ? "BIGINT" : "UBIGINT";
}

MemberIndex::MemberIndex(const Node& object, size_t lookups) : object_(object) {
  constexpr size_t kFew = 16;
  constexpr size_t kBytesEach = 64;
  if (object.kind != Kind::kObject || object.size <= kFew || lookups <= kFew) return;
  CheckRoom(object.size * kBytesEach);
  CountStep(object.size);
  for (const Node& member : object) members_.emplace(member.key(), &member);
}

const Node* MemberIndex::Find(std::string_view name) const {
  if (members_.empty()) return object_.Member(name);
  const auto found = members_.find(name);
  return found != members_.end() ? found->second : nullptr;
}

class Parser::Impl {
 public:
  const Node* Parse(std::string_view text) {
    // The copy, and simdjson's index and strings.
    constexpr size_t kBytesPerByte = 7;
    CheckRoom(text.size() * kBytesPerByte);
    CountStep(text.size());
    // In brackets, a scalar is read like any other value. In a broken text simdjson takes the byte
    // after the end for a token, so that has to be a space.
    padded_.assign(1, '[').append(text).append(1, ']').append(simdjson::SIMDJSON_PADDING, ' ');
    const size_t size = text.size() + 2;
    if (size > parser_.capacity() && parser_.allocate(size, kDeepest + 4) != simdjson::SUCCESS)
      throw std::bad_alloc();
    nodes_.clear();
    simdjson::ondemand::document document;
    simdjson::ondemand::value brackets;
    const bool is_read = !parser_.iterate(padded_.data(), size, padded_.size()).get(document) &&
                         !document.get_value().get(brackets) && Read(brackets, 0);
    return is_read && document.at_end() && nodes_[0].size == 1 ? &nodes_[1] : nullptr;
  }

 private:
  void Add(Kind kind, std::string_view text) {
    CheckGrowth(nodes_, 1);
    nodes_.push_back({.text = text, .kind = kind});
  }

  bool Read(simdjson::ondemand::value& value, int depth) {
    std::string_view token = value.raw_json_token();
    if (token.empty()) return false;
    if (token[0] == '[' || token[0] == '{') return ReadContainer(value, token[0] == '[', depth);
    if (token[0] == '"') {
      if (value.get_string().get(token)) return false;
      Add(Kind::kString, token);
      return true;
    }
    while (token.back() == ' ' || token.back() == '\n' || token.back() == '\t' ||
           token.back() == '\r') {
      token.remove_suffix(1);
      if (token.empty()) return false;
    }
    const std::optional<Kind> kind = KindOfWord(token);
    if (kind) Add(*kind, token);
    return kind.has_value();
  }

  bool ReadContainer(simdjson::ondemand::value& value, bool is_array, int depth) {
    if (depth > kDeepest) return false;
    CheckStackDepth();
    const size_t first = nodes_.size();
    Add(is_array ? Kind::kArray : Kind::kObject, {});
    uint32_t size = 0;
    if (is_array) {
      simdjson::ondemand::array array;
      if (value.get_array().get(array)) return false;
      for (auto next : array) {
        if (next.error() || !Read(next.value_unsafe(), depth + 1)) return false;
        ++size;
      }
    } else {
      simdjson::ondemand::object object;
      if (value.get_object().get(object)) return false;
      for (auto next : object) {
        std::string_view key;
        if (next.unescaped_key().get(key)) return false;
        Add(Kind::kString, key);
        if (!Read(next.value_unsafe().value(), depth + 1)) return false;
        ++size;
      }
    }
    nodes_[first].size = size;
    nodes_[first].extent = nodes_.size() - first;
    return true;
  }

  simdjson::ondemand::parser parser_;
  std::string padded_;
  std::vector<Node> nodes_;
};

Parser::Parser() = default;
Parser::~Parser() = default;

const Node* Parser::TryParse(std::string_view text) {
  if (impl_ == nullptr) impl_ = std::make_unique<Impl>();
  last_text_ = nullptr;
  return impl_->Parse(text);
}

Result<const Node*> Parser::Parse(std::string_view text) {
  if (const Node* root = TryParse(text)) return root;
  const Conversion cast{LogicalType::Varchar(), LogicalType(TypeId::kJson), CastMode::kStrict};
  return cast.Refuse(Value::String(text).vector(), 0);
}

Result<const Node*> Parser::Parse(const Vector& texts, size_t row) {
  if (texts.IsNull(row)) return nullptr;
  const StringRef& text = texts.At<StringRef>(row);
  if (&text != last_text_) {
    ASSIGN_OR_RETURN(last_root_, Parse(text.view()));
    last_text_ = &text;
  }
  return last_root_;
}

}  // namespace bowstring::json
