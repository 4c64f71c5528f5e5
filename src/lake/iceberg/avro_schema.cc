#include "lake/iceberg/avro_schema.h"

#include <map>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "lake/iceberg/json.h"

namespace bowstring::iceberg {
namespace {

using AvroKind = AvroType::Kind;

std::optional<AvroKind> AvroPrimitiveNamed(std::string_view name) {
  using enum AvroKind;
  static const std::map<std::string_view, AvroKind> kinds = {
      {"null", kNull},   {"boolean", kBoolean}, {"int", kLong},    {"long", kLong},
      {"float", kFloat}, {"double", kDouble},   {"bytes", kBytes}, {"string", kBytes}};
  const auto found = kinds.find(name);
  return found != kinds.end() ? std::optional(found->second) : std::nullopt;
}

// Names let a short schema stand for an enormous one, so it is measured as it is built.
AvroTypePtr Measured(AvroType type) {
  for (const AvroTypePtr& child : type.children) {
    type.type_count += child->type_count;
    type.depth = std::max(type.depth, child->depth + 1);
  }
  if (type.depth > kDeepestFileType) throw Failure(FileTypeTooDeep());
  if (type.type_count > kMostFileColumns) throw Failure(TooManyFileColumns());
  return std::make_shared<const AvroType>(std::move(type));
}

class AvroSchemaParser {
 public:
  // `space` is the namespace of the definition around it.
  AvroTypePtr Parse(const Json& json, const std::string& space, int depth) {
    if (depth > kDeepestFileType) throw Failure(FileTypeTooDeep());
    if (json.is_string()) return Named(AsText(json, "type"), space);
    if (json.is_array()) {
      AvroType type{AvroKind::kUnion};
      for (const Json& branch : json) type.children.push_back(Parse(branch, space, depth + 1));
      return Measured(std::move(type));
    }
    const std::string& name = TextMember(json, "type");
    if (name == "record" || name == "fixed" || name == "enum") return Define(json, space, depth);
    if (name == "array") return ArrayOf(Parse(Member(json, "items"), space, depth + 1));
    if (name == "map") {
      const AvroTypePtr values = Parse(Member(json, "values"), space, depth + 1);
      return ArrayOf(Measured({.kind = AvroKind::kRecord,
                               .children = {Named("string", space), values},
                               .field_ids = {std::nullopt, std::nullopt}}));
    }
    if (name == "bytes") return Measured({.kind = AvroKind::kBytes, .is_decimal = IsDecimal(json)});
    return Named(name, space);
  }

 private:
  static bool IsDecimal(const Json& json) { return FindText(json, "logicalType") == "decimal"; }

  static AvroTypePtr ArrayOf(AvroTypePtr items) {
    return Measured({.kind = AvroKind::kArray, .children = {std::move(items)}});
  }

  static std::string FullName(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
  }

  AvroTypePtr Named(const std::string& name, const std::string& space) const {
    if (const std::optional<AvroKind> kind = AvroPrimitiveNamed(name)) return Measured({*kind});
    const auto found = defined_.find(FullName(name, space));
    if (found == defined_.end()) throw Malformed("its Avro schema has no type ", Quoted(name));
    return found->second;
  }

  AvroTypePtr Define(const Json& json, const std::string& outer_space, int depth) {
    const std::string name =
        FullName(TextMember(json, "name"), FindText(json, "namespace").value_or(outer_space));
    const size_t dot = name.rfind('.');
    const std::string space = dot == std::string::npos ? "" : name.substr(0, dot);
    AvroType type{AvroKind::kLong};
    if (TextMember(json, "type") == "fixed") {
      type = {AvroKind::kFixed, IntMember(json, "size"), IsDecimal(json)};
    } else if (TextMember(json, "type") == "record") {
      type.kind = AvroKind::kRecord;
      for (const Json& field : ListMember(json, "fields")) {
        type.children.push_back(Parse(Member(field, "type"), space, depth + 1));
        type.field_ids.push_back(FindInt(field, "field-id"));
      }
    }
    return defined_[name] = Measured(std::move(type));
  }

  std::map<std::string, AvroTypePtr> defined_;
};

}  // namespace

AvroTypePtr ParseAvroSchema(std::string_view json) {
  return AvroSchemaParser().Parse(ParseJson(json), "", 0);
}

}  // namespace bowstring::iceberg
