// json_transform, whose result type is itself written in JSON.
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "common/identifier.h"
#include "common/limits.h"
#include "functions/json/functions.h"
#include "functions/json/reader.h"
#include "functions/json/writer.h"
#include "types/enum.h"
#include "types/text_cursor.h"
#include "types/type_definition.h"

namespace bowstring::json {
namespace {

// Reads a type's name. The SQL parser, which knows more spellings, is in a layer above this one.
class TypeNameReader {
 public:
  TypeNameReader(Text name, const std::string& zone) : cursor_{name}, zone_(zone) {}

  std::optional<LogicalType> ReadAll() {
    const std::optional<LogicalType> type = Read(0);
    return Trim(cursor_.text).empty() ? type : std::nullopt;
  }

 private:
  TextCursor& Next() {
    cursor_.While([](char c) { return c == ' '; });
    return cursor_;
  }

  Text Word() {
    return Next().While([](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; });
  }

  // Nothing unless such a text is next. Within it, a quote is doubled.
  std::optional<std::string> InQuotes(char quote) {
    if (!Next().Take(quote)) return std::nullopt;
    for (std::string text;; text += quote) {
      text += cursor_.While([quote](char c) { return c != quote; });
      if (!cursor_.Take(quote)) return std::nullopt;
      if (!cursor_.Take(quote)) return text;
    }
  }

  bool TakeWord(Text word) {
    const TextCursor before = cursor_;
    if (AsciiEqualsIgnoreCase(Word(), word)) return true;
    cursor_ = before;
    return false;
  }

  std::optional<LogicalType> Read(size_t depth) {
    std::optional<LogicalType> type =
        depth <= limits::kTypeNesting.most ? ReadNamed(depth) : std::nullopt;
    while (type && ++depth <= limits::kTypeNesting.most && Next().Take('[')) {
      const bool has_size = !Next().text.starts_with(']');
      const int64_t size = has_size ? Next().Number(1, 9) : 0;
      if ((has_size && size < 1) || !Next().Take(']')) return std::nullopt;
      type = LogicalType::Array(*type, size);
    }
    return type;
  }

  std::optional<LogicalType> ReadNamed(size_t depth) {
    const std::string name = AsciiLower(Word());
    if (name == "null") return LogicalType();
    if (name == "map") return ReadMap(depth);
    if (name == "struct") return ReadStruct(depth);
    if (name == "enum") return ReadEnum();
    if (name == "decimal" || name == "numeric") return ReadDecimal();
    if (name == "double") TakeWord("precision");
    if (name == "timestamp" && TakeWord("with"))
      return TakeWord("time") && TakeWord("zone") ? std::optional(Instant()) : std::nullopt;
    const std::optional<LogicalType> type = TypeNamed(name);
    // A text's length is ignored.
    if (type && IsText(*type) && Next().Take('(') && (Next().Number(1, 9) < 0 || !Next().Take(')')))
      return std::nullopt;
    return type && HasTimeZone(*type) ? Instant() : type;
  }

  LogicalType Instant() const { return LogicalType::Timestamp(TimeUnit::MICRO, zone_); }

  std::optional<LogicalType> ReadDecimal() {
    if (!Next().Take('(')) return LogicalType::Decimal(18, 3);
    const int64_t precision = Next().Number(1, 2);
    const int64_t scale = Next().Take(',') ? Next().Number(1, 2) : 0;
    if (!Next().Take(')') || precision < 1 || precision > kMaxWideDecimalPrecision || scale < 0 ||
        scale > precision)
      return std::nullopt;
    return LogicalType::AnyDecimal(precision, scale);
  }

  std::optional<LogicalType> ReadEnum() {
    std::vector<std::string> given;
    while (Next().Take(given.empty() ? '(' : ',')) {
      std::optional<std::string> label = InQuotes('\'');
      if (!label) return std::nullopt;
      given.push_back(std::move(*label));
    }
    auto labels = EnumLabels::Make({given.begin(), given.end()});
    if (given.empty() || labels == nullptr || !Next().Take(')')) return std::nullopt;
    return LogicalType::Enum(std::move(labels));
  }

  std::optional<LogicalType> ReadMap(size_t depth) {
    const auto key = Next().Take('(') ? Read(depth + 1) : std::nullopt;
    const auto value = key && Next().Take(',') ? Read(depth + 1) : std::nullopt;
    if (!value || !Next().Take(')')) return std::nullopt;
    return LogicalType::Map(*key, *value);
  }

  std::optional<LogicalType> ReadStruct(size_t depth) {
    std::vector<LogicalType::Field> fields;
    std::unordered_set<std::string> names;
    while (Next().Take(fields.empty() ? '(' : ',')) {
      const std::optional<std::string> name =
          Next().text.starts_with('"') ? InQuotes('"') : std::string(Word());
      const std::optional<LogicalType> type = Read(depth + 1);
      if (!name || !type || !names.insert(*name).second) return std::nullopt;
      fields.push_back({*name, *type});
    }
    if (fields.empty() || !Next().Take(')')) return std::nullopt;
    return LogicalType::Struct(std::move(fields));
  }

  TextCursor cursor_;
  const std::string& zone_;
};

Result<LogicalType> TypeOfStructure(const Node& node, const std::string& zone, size_t depth) {
  RETURN_IF_ERROR(limits::kTypeNesting.Check(depth));
  if (node.kind == Kind::kString) {
    if (auto type = TypeNameReader(node.text, zone).ReadAll()) return std::move(*type);
    return Error(ErrorCode::kUnknownType, "no type is named ", Quoted(node.text)).ToStatus();
  }
  if (node.kind == Kind::kArray && node.size == 1)
    return TypeOfStructure(*node.begin(), zone, depth + 1).Map(LogicalType::List);
  if (node.kind != Kind::kObject || node.size == 0) {
    return Error(ErrorCode::kInvalidArgument, Writer().JsonOf(node), " is no structure")
        .Hint("write a type's name as a string, an array of one structure, or an object of them")
        .ToStatus();
  }
  std::vector<LogicalType::Field> fields;
  std::unordered_set<Text> names;
  for (const Node& member : node) {
    if (!names.insert(member.key()).second) {
      return Error(ErrorCode::kDuplicateColumn, "the structure has the key ", Quoted(member.key()),
                   " twice")
          .ToStatus();
    }
    ASSIGN_OR_RETURN(LogicalType type, TypeOfStructure(member, zone, depth + 1));
    fields.push_back({std::string(member.key()), std::move(type)});
  }
  return LogicalType::Struct(std::move(fields));
}

FunctionBinder Transforming(Strictness strictness) {
  return [strictness](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 2) return call.Mismatch();
    ASSIGN_OR_RETURN(const LogicalType document, DocumentType(call, 0));
    LogicalType type;
    if (const auto& given = call.arguments[1].literal; !given || !given->is_null()) {
      ASSIGN_OR_RETURN(const Value structure, call.Constant(1, LogicalType::Varchar()));
      Parser parser;
      ASSIGN_OR_RETURN(const Node* root, parser.Parse(structure.text()));
      ASSIGN_OR_RETURN(type, TypeOfStructure(*root, call.context.time_zone, 0));
      RETURN_IF_ERROR(CheckTypeSize(type));
    }
    ASSIGN_OR_RETURN(const Converter read, MakeReader(type, strictness, call.context));
    return MakeParsing({document, LogicalType::Varchar()}, type,
                       [read](Arguments arguments, size_t) { return read(arguments[0]); });
  };
}

}  // namespace

void RegisterTransforms(FunctionRegistry* r) {
  r->Add({"json_transform from_json", "json_transform(json, 'structure')",
          "As a value of the type that the structure describes. What is missing or does not "
          "convert is NULL.",
          "json_transform('{\"a\": [1, \"x\"]}', '{\"a\": [\"INTEGER\"], \"b\": \"DATE\"}')",
          "{'a': [1, NULL], 'b': NULL}"},
         Transforming(Strictness::kTransform));
  r->Add({"json_transform_strict from_json_strict", "json_transform_strict(json, 'structure')",
          "The same, but what is missing or does not convert is an error.",
          "json_transform_strict('[1, \"2\"]', '[\"INTEGER\"]')", "[1, 2]"},
         Transforming(Strictness::kTransformStrict));
}

}  // namespace bowstring::json
