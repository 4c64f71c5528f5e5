// JSON text as a tree. Numbers stay as they were written, so no digit is lost.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/error.h"
#include "vector/vector.h"

namespace bowstring::json {

enum class Kind : uint8_t { kNull, kBoolean, kInteger, kReal, kString, kArray, kObject };

// A value. A document's nodes lie in one array in the order of the text, and the key of an object's
// member is a string node just before it. So a copy of a container's node is of no use.
struct Node {
  struct Iterator {
    const Node& operator*() const { return at[keys]; }
    void operator++() { at += keys + at[keys].extent; }
    bool operator==(const Iterator& other) const { return at == other.at; }

    const Node* at;
    // 1 in an object, else 0.
    uint32_t keys;
  };

  // The elements or the members. A scalar has none.
  Iterator begin() const { return {this + 1, kind == Kind::kObject ? 1U : 0U}; }
  Iterator end() const { return {this + extent, 0}; }

  // Only of an object's member.
  std::string_view key() const { return this[-1].text; }
  bool is_container() const { return kind == Kind::kArray || kind == Kind::kObject; }

  // Null if there is none. Of a repeated key, the first counts.
  const Node* Member(std::string_view name) const;
  // A negative index counts from the end.
  const Node* Element(int64_t index) const;

  // A string without its quotes and escapes, or another scalar as it is written.
  std::string_view text;
  // How many elements or members it has.
  uint32_t size = 0;
  // How many nodes it takes, with all that are inside it.
  uint32_t extent = 1;
  Kind kind = Kind::kNull;
};

// As json_type calls it, such as UBIGINT or OBJECT.
std::string_view TypeName(const Node& node);

// Node::Member for many keys, each in constant time.
class MemberIndex {
 public:
  MemberIndex(const Node& object, size_t lookups);
  const Node* Find(std::string_view name) const;

 private:
  const Node& object_;
  // Empty where searching the object is quicker.
  std::unordered_map<std::string_view, const Node*> members_;
};

// Takes RFC 8259's JSON of up to 1,024 levels, if its numbers are whole or in range for a DOUBLE.
// The nodes of one text last until the next is parsed.
class Parser {
 public:
  Parser();
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  // Null if the text is not JSON.
  const Node* TryParse(std::string_view text);
  // Fails with invalid_cast.
  Result<const Node*> Parse(std::string_view text);
  // Null for NULL. A constant, which has to outlive the parser, is parsed once.
  Result<const Node*> Parse(const Vector& texts, size_t row);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
  const StringRef* last_text_ = nullptr;
  const Node* last_root_ = nullptr;
};

}  // namespace bowstring::json
