#include "lake/iceberg/schema.h"

#include <map>
#include <unordered_set>

#include <re2/re2.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "lake/iceberg/json.h"

namespace bowstring::iceberg {
namespace {

LogicalType PrimitiveTypeNamed(const std::string& name) {
  static const std::map<std::string, LogicalType> types = {
      {"boolean", LogicalType::Boolean()},
      {"int", LogicalType::Integer()},
      {"long", LogicalType::BigInt()},
      {"float", LogicalType(TypeId::kReal)},
      {"double", LogicalType::Double()},
      {"date", LogicalType::Date()},
      {"time", LogicalType::Time()},
      {"timestamp", LogicalType::Timestamp()},
      {"timestamptz", LogicalType::Timestamp(TimeUnit::MICRO, "UTC")},
      {"string", LogicalType::Varchar()},
      {"uuid", LogicalType(TypeId::kUuid)},
      {"binary", LogicalType(TypeId::kBlob)}};
  static const RE2 fixed(R"(fixed\[\s*\d+\s*\])");
  static const RE2 decimal(R"(decimal\(\s*(\d+)\s*,\s*(\d+)\s*\))");
  if (const auto found = types.find(name); found != types.end()) return found->second;
  if (RE2::FullMatch(name, fixed)) return LogicalType(TypeId::kBlob);
  int precision = 0, scale = 0;
  if (RE2::FullMatch(name, decimal, &precision, &scale) && precision >= std::max(scale, 1) &&
      precision <= kMaxDecimalPrecision)
    return LogicalType::Decimal(precision, scale);
  throw Unsupported("the Iceberg type ", name, " is not supported");
}

void AddMappings(const Json::array_t& fields, int depth, NameMapping* mapping) {
  if (depth > kDeepestFileType) throw Failure(FileTypeTooDeep());
  for (const Json& field : fields) {
    if (const std::optional<int> id = FindInt(field, "field-id")) {
      for (const Json& name : ListMember(field, "names"))
        (*mapping)[*id].push_back(AsText(name, "names"));
    }
    AddMappings(ListMember(field, "fields"), depth + 1, mapping);
  }
}

class SchemaParser {
 public:
  explicit SchemaParser(const NameMapping& mapping) : mapping_(mapping) {}

  LakeFields ParseFields(const Json& type, int depth) {
    LakeFields fields;
    for (const Json& json : ListMember(type, "fields")) {
      LakeField& field = fields.emplace_back(ParseField(json, "type", "id", depth));
      field.name = TextMember(json, "name");
      field.is_nullable = Member(json, "required") != true;
      if (FindMember(json, "initial-default") != nullptr) {
        throw Unsupported(Quoted(field.name),
                          " has an initial default value, which is not supported");
      }
    }
    return fields;
  }

 private:
  LakeField ParseField(const Json& holder, const char* type_key, const char* id_key, int depth) {
    LakeField field = ParseType(Member(holder, type_key), depth);
    const int id = IntMember(holder, id_key);
    if (!ids_.insert(id).second) throw Malformed("two fields of a schema have the id ", id);
    if (ids_.size() > kMostFileColumns) throw Failure(TooManyFileColumns());
    field.id = id;
    if (const auto names = mapping_.find(id); names != mapping_.end())
      field.stored_names = names->second;
    return field;
  }

  LakeField ParseType(const Json& type, int depth) {
    if (type.is_string()) return {.type = PrimitiveTypeNamed(AsciiLower(AsText(type, "type")))};
    if (++depth > kDeepestFileType) throw Failure(FileTypeTooDeep());
    const std::string& kind = TextMember(type, "type");
    if (kind == "struct") return StructField(ParseFields(type, depth));
    if (kind == "list") return ListField(ParseField(type, "element", "element-id", depth));
    if (kind != "map") throw Unsupported("the Iceberg type ", kind, " is not supported");
    LakeField key = ParseField(type, "key", "key-id", depth);
    return MapField(std::move(key), ParseField(type, "value", "value-id", depth));
  }

  const NameMapping& mapping_;
  std::unordered_set<int> ids_;
};

}  // namespace

NameMapping ParseNameMapping(std::string_view json) {
  const Json fields = ParseJson(json);
  if (!fields.is_array()) throw Malformed("its name mapping is not a list");
  NameMapping mapping;
  AddMappings(fields.get_ref<const Json::array_t&>(), 0, &mapping);
  return mapping;
}

LakeFields ParseSchema(const Json& schema, const NameMapping& mapping) {
  return SchemaParser(mapping).ParseFields(schema, 0);
}

const LakeField& FieldAt(const LakeFields& columns, const ColumnPath& path) {
  const LakeField* field = &columns[path.column];
  for (const int position : path.fields) field = &field->children[position];
  return *field;
}

std::optional<LakeField> ColumnReducedTo(const LakeFields& columns, int id) {
  for (const LakeField& column : columns) {
    if (column.id == id) return column;
    if (column.type.id() != TypeId::kStruct) continue;
    std::optional<LakeField> inner = ColumnReducedTo(column.children, id);
    if (!inner) continue;
    LakeField reduced = StructField({std::move(*inner)});
    reduced.name = column.name;
    reduced.id = column.id;
    reduced.stored_names = column.stored_names;
    return reduced;
  }
  return std::nullopt;
}

}  // namespace bowstring::iceberg
