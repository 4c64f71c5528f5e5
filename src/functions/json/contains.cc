// Looking for one document in another.
#include <string>
#include <unordered_set>

#include "functions/json/functions.h"
#include "functions/json/writer.h"
#include "runtime/recursion.h"

namespace bowstring::json {
namespace {

class Search {
 public:
  bool IsAnywhereIn(const Node& haystack, const Node& needle) {
    if (Matches(haystack, needle)) return true;
    if (haystack.size > 0) CheckStackDepth();
    for (const Node& child : haystack) {
      if (IsAnywhereIn(child, needle)) return true;
    }
    return false;
  }

 private:
  // Scalars match if they are equal, and containers if each part of the needle matches some part.
  bool Matches(const Node& value, const Node& needle) {
    CountStep();
    if (value.kind != needle.kind) return false;
    if (value.kind == Kind::kInteger || value.kind == Kind::kReal)
      return value.text == needle.text || left_.JsonOf(value) == right_.JsonOf(needle);
    if (!value.is_container()) return value.text == needle.text;
    CheckStackDepth();
    return value.kind == Kind::kArray ? HasElements(value, needle) : HasMembers(value, needle);
  }

  bool HasMembers(const Node& object, const Node& needle) {
    const MemberIndex members(object, needle.size);
    for (const Node& wanted : needle) {
      const Node* member = members.Find(wanted.key());
      if (member == nullptr || !Matches(*member, wanted)) return false;
    }
    return true;
  }

  bool HasElements(const Node& array, const Node& needle) {
    constexpr size_t kFew = 16;
    constexpr size_t kBytesEach = 80;
    // With many on both sides, the elements that are there exactly are found by hash.
    const bool is_hashed = array.size > kFew && needle.size > kFew;
    std::unordered_set<std::string> exact;
    if (is_hashed) {
      CheckRoom(array.size * kBytesEach);
      for (const Node& element : array) exact.emplace(left_.JsonOf(element));
    }
    for (const Node& wanted : needle) {
      if (is_hashed && exact.contains(std::string(left_.JsonOf(wanted)))) continue;
      Node::Iterator element = array.begin();
      while (element != array.end() && !Matches(*element, wanted)) ++element;
      if (element == array.end()) return false;
    }
    return true;
  }

  Writer left_;
  Writer right_;
};

Result<Vector> Contains(Arguments arguments, size_t size) {
  Parser haystacks, needles;
  Search search;
  ResultWriter<bool> found(size);
  for (const Vector& argument : arguments) found.vector().AddNullsOf(argument);
  for (size_t row = 0; row < size; ++row) {
    if (found.vector().IsNull(row)) continue;
    ASSIGN_OR_RETURN(const Node* haystack, haystacks.Parse(arguments[0], row));
    ASSIGN_OR_RETURN(const Node* needle, needles.Parse(arguments[1], row));
    found.Write(row, search.IsAnywhereIn(*haystack, *needle));
  }
  return found.Finish({});
}

}  // namespace

void RegisterContains(FunctionRegistry* r) {
  r->Add({"json_contains", "json_contains(json, needle)",
          "Whether `needle` is in it at any depth. An array or object is also found in one that "
          "has more.",
          "json_contains('{\"a\": [1, 2, 3]}', '[3, 1]')", "true"},
         [](const CallSite& call) -> Result<BoundFunction> {
           ASSIGN_OR_RETURN(const auto types, DocumentTypes(call, 2));
           return MakeParsing(types, LogicalType::Boolean(), Contains);
         });
}

}  // namespace bowstring::json
