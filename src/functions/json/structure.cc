// The types in documents, written as json_transform takes them.
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "functions/aggregate/accumulator.h"
#include "functions/json/columns.h"
#include "functions/json/functions.h"
#include "functions/json/writer.h"
#include "runtime/recursion.h"
#include "types/numbers.h"

namespace bowstring::json {
namespace {

// What all the values seen at one place have in common.
class Structure {
 public:
  // These count the memory that they take in `bytes`.
  void Add(const Node& node, size_t* bytes) {
    CountStep();
    Widen(TypeOf(node));
    if (!node.is_container() || type_ == kAnything) return;
    CheckStackDepth();
    for (const Node& child : node)
      Part(node.kind == Kind::kObject ? child.key() : "", bytes).Add(child, bytes);
  }

  void Add(const Structure& other, size_t* bytes) {
    CheckStackDepth();
    Widen(other.type_);
    if (type_ == kAnything) return;
    for (const auto* part : other.order_) Part(part->first, bytes).Add(*part->second, bytes);
  }

  void Write(Writer* out) const {
    CheckStackDepth();
    if (type_ == "ARRAY") {
      out->Write("[");
      order_.empty() ? out->WriteString("NULL") : order_[0]->second->Write(out);
      out->Write("]");
    } else if (type_ == "OBJECT" && !order_.empty()) {
      out->Write("{");
      for (const auto* part : order_) {
        out->NextMember(part->first);
        part->second->Write(out);
      }
      out->Write("}");
    } else {
      // No struct is without fields.
      out->WriteString(type_ == "OBJECT" ? kAnything : type_);
    }
  }

 private:
  using Parts = std::map<std::string, std::unique_ptr<Structure>, std::less<>>;
  static constexpr Text kAnything = "JSON";

  // A DOUBLE would lose the digits of a long integer.
  static Text TypeOf(const Node& node) {
    const Text name = TypeName(node);
    if (node.kind != Kind::kInteger || name != "DOUBLE") return name;
    return ParseInteger(node.text) ? "HUGEINT" : kAnything;
  }

  static bool IsNumber(Text type) { return type.ends_with("INT") || type == "DOUBLE"; }

  void Widen(Text type) {
    if (type == type_ || type == "NULL") return;
    if (type_ == "NULL") {
      type_ = type;
    } else if (IsNumber(type) && IsNumber(type_)) {
      type_ = type == "DOUBLE" || type_ == "DOUBLE" ? "DOUBLE" : "HUGEINT";
    } else {
      type_ = kAnything;
    }
  }

  // An array has one part, without a key.
  Structure& Part(Text key, size_t* bytes) {
    auto part = parts_.find(key);
    if (part == parts_.end()) {
      CheckRoom(*bytes += (2 * sizeof(Structure)) + key.size());
      part = parts_.emplace(key, std::make_unique<Structure>()).first;
      order_.push_back(&*part);
    }
    return *part->second;
  }

  Text type_ = "NULL";
  Parts parts_;
  std::vector<const Parts::value_type*> order_;
};

Result<Vector> StructureOfEach(Arguments arguments, size_t size) {
  Parser parser;
  Writer writer;
  TextColumn texts;
  for (size_t row = 0; row < size; ++row) {
    ASSIGN_OR_RETURN(const Node* root, parser.Parse(arguments[0], row));
    if (root == nullptr) {
      texts.AddNull();
      continue;
    }
    Structure structure;
    size_t bytes = 0;
    structure.Add(*root, &bytes);
    writer.Clear();
    structure.Write(&writer);
    texts.Add(writer.text());
  }
  return texts.Finish();
}

class StructureAccumulator : public Accumulator {
 public:
  void Resize(size_t groups) override { groups_.resize(groups); }

  Status Update(Arguments arguments, Selection groups) override {
    Parser parser;
    for (size_t row = 0; row < groups.size(); ++row) {
      ASSIGN_OR_RETURN(const Node* root, parser.Parse(arguments[0], row));
      Structure& structure = Group(groups[row]);
      if (root != nullptr) structure.Add(*root, &bytes_);
    }
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const auto& theirs = static_cast<const StructureAccumulator&>(other).groups_;
    for (size_t i = 0; i < from.size(); ++i) {
      if (theirs[from[i]]) Group(to[i]).Add(*theirs[from[i]], &bytes_);
    }
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    Writer writer;
    TextColumn texts;
    for (const auto& group : std::span(groups_).subspan(first, count)) {
      writer.Clear();
      if (group) group->Write(&writer);
      group ? texts.Add(writer.text()) : texts.AddNull();
    }
    return texts.Finish();
  }

  size_t bytes() const override { return bytes_ + (groups_.capacity() * sizeof(groups_[0])); }

 private:
  Structure& Group(RowIndex group) {
    if (groups_[group] == nullptr) {
      groups_[group] = std::make_unique<Structure>();
      bytes_ += sizeof(Structure);
    }
    return *groups_[group];
  }

  // Null for a group without rows.
  std::vector<std::unique_ptr<Structure>> groups_;
  size_t bytes_ = 0;
};

}  // namespace

void RegisterStructure(FunctionRegistry* r) {
  r->Add(
      {"json_structure", "json_structure(json)",
       "The types in it, as `json_transform` takes them. Where they are mixed, the type is JSON.",
       "json_structure('{\"a\": [1, 2.5]}')", "{\"a\":[\"DOUBLE\"]}"},
      [](const CallSite& call) -> Result<BoundFunction> {
        ASSIGN_OR_RETURN(const auto types, DocumentTypes(call, 1));
        return MakeParsing(types, JsonType(), StructureOfEach);
      });
}

void RegisterGroupStructure(FunctionRegistry* r) {
  r->Add({"json_group_structure", "json_group_structure(json)",
          "The `json_structure` that fits all of the documents.",
          "json_group_structure(x) FROM unnest(['{\"a\": 1}', '{\"b\": true}']) t(x)",
          "{\"a\":\"UBIGINT\",\"b\":\"BOOLEAN\"}"},
         [](const CallSite& call) -> Result<BoundFunction> {
           if (call.size() != 1) return call.Mismatch();
           AggregateKernel kernel;
           kernel.make = [] { return std::make_unique<StructureAccumulator>(); };
           // Keys are in the order in which they first came.
           kernel.is_order_sensitive = true;
           return MakeAggregate({DocumentType(call, 0).ValueOr(JsonType())}, JsonType(), kernel);
         });
}

}  // namespace bowstring::json
