// json_each and json_tree. Each gives a list of structs, which FROM turns into rows.
#include <optional>
#include <string>
#include <utility>

#include "common/identifier.h"
#include "functions/json/columns.h"
#include "functions/json/functions.h"
#include "functions/json/path.h"
#include "functions/json/writer.h"
#include "runtime/recursion.h"

namespace bowstring::json {
namespace {

LogicalType WalkType() {
  const LogicalType text = LogicalType::Varchar(), id(TypeId::kUBigInt);
  return LogicalType::List(LogicalType::Struct({{"key", text},
                                                {"value", JsonType()},
                                                {"type", text},
                                                {"atom", JsonType()},
                                                {"id", id},
                                                {"parent", id},
                                                {"fullkey", text},
                                                {"path", text}}));
}

// The JSONPath with which the paths of the result start.
Result<std::string> StartingPath(const Vector& paths, size_t row) {
  if (paths.type() != PhysicalType::kString) return Concat("$[", paths.At<int64_t>(row), "]");
  const Text text = paths.At<StringRef>(row).view();
  if (text.starts_with('$')) return std::string(text);
  if (text.starts_with('/')) {
    return Error(ErrorCode::kInvalidArgument, "json_each and json_tree take no JSON Pointer")
        .Hint("write ", QuoteString(text), " as a path that starts with $")
        .ToStatus();
  }
  std::string path = "$";
  if (!text.empty()) AppendKeyStep(text, &path);
  return path;
}

class Walk {
 public:
  explicit Walk(bool is_recursive) : is_recursive_(is_recursive) {}

  Result<Vector> Run(Arguments arguments, size_t size) {
    const bool has_path = arguments.size() == 2;
    Parser parser;
    ListColumn rows;
    for (size_t row = 0; row < size; ++row) {
      if (arguments[0].IsNull(row) || (has_path && arguments[1].IsNull(row))) {
        rows.AddNull();
        continue;
      }
      ASSIGN_OR_RETURN(root_, parser.Parse(arguments[0], row));
      const Node* start = root_;
      path_ = "$";
      if (has_path) {
        ASSIGN_OR_RETURN(const Path path, Path::Read(arguments[1], row));
        RETURN_IF_ERROR(path.CheckHasNoWildcard("in json_each or json_tree"));
        ASSIGN_OR_RETURN(path_, StartingPath(arguments[1], row));
        start = path.Find(*root_);
      }
      if (start != nullptr && (is_recursive_ || !start->is_container()))
        Add(*start, nullptr, std::nullopt, path_.size());
      if (start != nullptr) AddChildren(*start);
      rows.Add(ids_.size());
    }
    return rows.Finish(
        Vector::Struct({keys_.Finish(), values_.Finish(), types_.Finish(), atoms_.Finish(),
                        ids_.Finish(PhysicalType::kUInt64), parents_.Finish(PhysicalType::kUInt64),
                        full_keys_.Finish(), paths_.Finish()},
                       ids_.size()));
  }

 private:
  // `path_` leads to the node, and its first `parent_size` bytes to the container of the node.
  void Add(const Node& node, const Node* parent, std::optional<Text> key, size_t parent_size) {
    CountStep(path_.size());
    const Text value = writer_.JsonOf(node);
    key ? keys_.Add(*key) : keys_.AddNull();
    values_.Add(value);
    types_.Add(TypeName(node));
    node.is_container() || node.kind == Kind::kNull ? atoms_.AddNull() : atoms_.Add(value);
    ids_.Add(&node - root_);
    parent != nullptr&& is_recursive_ ? parents_.Add(parent - root_) : parents_.AddNull();
    full_keys_.Add(path_);
    paths_.Add(Text(path_).substr(0, parent_size));
  }

  void AddChildren(const Node& parent) {
    CheckStackDepth();
    const size_t parent_size = path_.size();
    size_t index = 0;
    for (const Node& child : parent) {
      if (parent.kind == Kind::kObject) {
        AppendKeyStep(child.key(), &path_);
        Add(child, &parent, child.key(), parent_size);
      } else {
        const std::string key = std::to_string(index++);
        path_.append("[").append(key).append("]");
        Add(child, &parent, key, parent_size);
      }
      if (is_recursive_ && child.size > 0) AddChildren(child);
      path_.resize(parent_size);
    }
  }

  bool is_recursive_;
  const Node* root_ = nullptr;
  std::string path_;
  Writer writer_;
  TextColumn keys_, values_, types_, atoms_, full_keys_, paths_;
  GrowingColumn<uint64_t> ids_, parents_;
};

FunctionBinder Walking(bool is_recursive) {
  return [is_recursive](const CallSite& call) -> Result<BoundFunction> {
    ASSIGN_OR_RETURN(const LogicalType document, DocumentType(call, 0));
    std::vector types = {document};
    if (call.size() > 1) {
      ASSIGN_OR_RETURN(types.emplace_back(), PathType(call, call.type(1)));
    }
    return MakeParsing(types, WalkType(), [is_recursive](Arguments arguments, size_t size) {
      return Walk(is_recursive).Run(arguments, size);
    });
  };
}

}  // namespace

void RegisterWalks(FunctionRegistry* r) {
  r->Add({"json_each", "json_each(json[, root])",
          "A row for each element or member: a list of structs, or in FROM a table.",
          "fullkey FROM json_each('{\"a\": [1], \"b\": 2}')", "$.a, $.b"},
         Walking(false));
  r->Add({"json_tree", "json_tree(json[, root])",
          "The same for the value itself and all that is inside it, depth first.",
          "fullkey FROM json_tree('{\"a\": [1], \"b\": 2}')", "$, $.a, $.a[0], $.b"},
         Walking(true));
}

}  // namespace bowstring::json
