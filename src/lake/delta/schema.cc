#include "lake/delta/schema.h"

#include <algorithm>
#include <array>

#include <arrow/type.h>
#include <re2/re2.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/time_zone.h"
#include "formats/file_limits.h"
#include "lake/delta/features.h"

namespace bowstring::delta {
namespace {

constexpr const char* kPhysicalNameKey = "delta.columnMapping.physicalName";
constexpr const char* kIdKey = "delta.columnMapping.id";
constexpr const char* kLastIdProperty = "delta.columnMapping.maxColumnId";
// Delta's timestamps have no zone to be shown in, so a field's metadata keeps ours.
constexpr const char* kZoneKey = "bowstring.timeZone";

constexpr auto kPlainTypes = std::to_array<std::pair<std::string_view, TypeId>>({
    {"string", TypeId::kVarchar},
    {"long", TypeId::kBigInt},
    {"integer", TypeId::kInteger},
    {"short", TypeId::kSmallInt},
    {"byte", TypeId::kTinyInt},
    {"float", TypeId::kReal},
    {"double", TypeId::kDouble},
    {"boolean", TypeId::kBoolean},
    {"binary", TypeId::kBlob},
    {"date", TypeId::kDate},
    {"timestamp_ntz", TypeId::kTimestamp},
    {"void", TypeId::kNull},
});

LogicalType PrimitiveNamed(const std::string& name, const std::string& zone) {
  static const RE2 decimal(R"(decimal\( *(\d\d?) *, *(\d\d?) *\))");
  for (const auto& [own, id] : kPlainTypes) {
    if (own == name) return LogicalType(id);
  }
  if (name == "timestamp")
    return LogicalType::Timestamp(TimeUnit::MICRO, TimeZone::Find(zone).ok() ? zone : "UTC");
  int precision = 0, scale = 0;
  if (RE2::FullMatch(name, decimal, &precision, &scale) && precision > 0 &&
      precision <= kMaxDecimalPrecision && scale <= precision)
    return LogicalType::Decimal(precision, scale);
  throw Failure(
      Error(ErrorCode::kNotSupported, "the Delta type ", Quoted(name), " is not supported")
          .Detail(name == "variant" ? "it belongs to the feature variantType" : "")
          .ToStatus());
}

LakeFields ReadFields(const Json& type, bool is_mapped, int depth);

LakeField ReadType(const Json& type, const std::string& zone, bool is_mapped, int depth) {
  if (type.is_string()) return {.type = PrimitiveNamed(type.get<std::string>(), zone)};
  if (depth >= kDeepestFileType) throw Failure(FileTypeTooDeep());
  const auto part = [&](const char* key, bool is_nullable) {
    LakeField field = ReadType(type.at(key), zone, is_mapped, depth + 1);
    field.is_nullable = is_nullable;
    return field;
  };
  const auto kind = type.at("type").get<std::string>();
  if (kind == "struct") return StructField(ReadFields(type, is_mapped, depth + 1));
  if (kind == "array") return ListField(part("elementType", MemberOr(type, "containsNull", true)));
  if (kind != "map") return {.type = PrimitiveNamed(kind, zone)};
  return MapField(part("keyType", false),
                  part("valueType", MemberOr(type, "valueContainsNull", true)));
}

LakeFields ReadFields(const Json& type, bool is_mapped, int depth) {
  const auto& given = type.at("fields").get_ref<const Json::array_t&>();
  if (given.size() > kMostFileColumns) throw Failure(TooManyFileColumns());
  if (given.empty()) throw Failure(Status::Invalid("its schema has a struct without fields"));
  std::set<std::string> seen;
  return Map(given, [&](const Json& own) {
    const Json metadata = MemberOr(own, "metadata", Json::object());
    LakeField field = ReadType(own.at("type"), MemberOr<std::string>(metadata, kZoneKey, "UTC"),
                               is_mapped, depth);
    field.name = own.at("name").get<std::string>();
    field.is_nullable = MemberOr(own, "nullable", true);
    field.stored_names = {is_mapped ? metadata.at(kPhysicalNameKey).get<std::string>()
                                    : field.name};
    if (is_mapped) field.id = metadata.at(kIdKey).get<int>();
    if (!seen.insert(FoldCase(field.name)).second)
      throw Failure(Status::Invalid("its schema has the name ", Quoted(field.name), " twice"));
    return field;
  });
}

void KeepOnly(ColumnMapping mapping, LakeFields* fields) {
  for (LakeField& field : *fields) {
    if (mapping == ColumnMapping::kId) field.stored_names.clear();
    if (mapping == ColumnMapping::kName) field.id.reset();
    KeepOnly(mapping, &field.children);
  }
}

// Makes the JSON of new fields.
class FieldWriter {
 public:
  FieldWriter(Protocol* protocol, Metadata* metadata)
      : protocol_(*protocol),
        metadata_(*metadata),
        is_mapped_(ColumnMappingOf(*protocol, *metadata) != ColumnMapping::kNone) {}

  Json Field(const std::string& name, const LogicalType& type) {
    Json metadata = Json::object();
    if (is_mapped_) {
      const int id = std::stoi(metadata_.Property(kLastIdProperty)) + 1;
      metadata_.properties[kLastIdProperty] = std::to_string(id);
      metadata = {{kIdKey, id}, {kPhysicalNameKey, "col-" + RandomUuid()}};
    }
    Json written = Type(type, &metadata);
    return {{"name", name}, {"type", written}, {"nullable", true}, {"metadata", metadata}};
  }

 private:
  // `metadata` is that of the nearest field around the type.
  Json Type(const LogicalType& type, Json* metadata) {
    if (type.id() == TypeId::kStruct) {
      const auto field = [&](const LogicalType::Field& own) { return Field(own.name, own.type); };
      return {{"type", "struct"}, {"fields", Map(type.fields(), field)}};
    }
    if (type.id() == TypeId::kList)
      return {{"type", "array"},
              {"elementType", Type(type.element(), metadata)},
              {"containsNull", true}};
    if (type.id() == TypeId::kMap) {
      return {{"type", "map"},
              {"keyType", Type(type.key(), metadata)},
              {"valueType", Type(type.value(), metadata)},
              {"valueContainsNull", true}};
    }
    if (IsDecimal(type)) return Concat("decimal(", type.precision(), ",", type.scale(), ")");
    if (HasTimeZone(type)) {
      if (type.zone() != "UTC") (*metadata)[kZoneKey] = type.zone();
      return "timestamp";
    }
    if (IsTimestamp(type)) AddReaderFeature("timestampNtz", &protocol_);
    return std::ranges::find(kPlainTypes, type.id(), &std::pair<std::string_view, TypeId>::second)
        ->first;
  }

  Protocol& protocol_;
  Metadata& metadata_;
  bool is_mapped_;
};

std::optional<LogicalType> Widened(const LogicalType& type);

std::optional<LogicalType> WidenedStruct(const LogicalType& type) {
  std::vector<LogicalType::Field> fields;
  std::set<std::string> seen;
  for (const auto& [name, own] : type.fields()) {
    const std::optional<LogicalType> widened = Widened(own);
    if (!widened || name.empty() || !seen.insert(FoldCase(name)).second) return std::nullopt;
    fields.push_back({name, *widened});
  }
  if (fields.empty()) return std::nullopt;
  return LogicalType::Struct(std::move(fields));
}

std::optional<LogicalType> Widened(const LogicalType& type) {
  using enum TypeId;
  switch (type.id()) {
    case kUTinyInt:
      return LogicalType(kSmallInt);
    case kNull:
    case kUSmallInt:
      return LogicalType::Integer();
    case kUInteger:
      return LogicalType::BigInt();
    case kUBigInt:
    case kHugeInt:
      return LogicalType::Decimal(type.precision(), 0);
    case kUuid:
    case kJson:
    case kEnum:
      return LogicalType::Varchar();
    case kTimestamp:
      return LogicalType::Timestamp(TimeUnit::MICRO, type.zone());
    case kStruct:
      return WidenedStruct(type);
    case kList:
    case kMap:
      if (const auto element = Widened(type.element())) return type.WithElement(*element);
      return std::nullopt;
    default:
      const auto is_it = [&](const auto& plain) { return plain.second == type.id(); };
      if (IsDecimal(type) || std::ranges::any_of(kPlainTypes, is_it)) return type;
      return std::nullopt;
  }
}

Status CheckNamesDiffer(const arrow::FieldVector& columns) {
  std::map<std::string, std::string> seen;
  for (const auto& column : columns) {
    const auto [first, is_new] = seen.emplace(FoldCase(column->name()), column->name());
    if (is_new) continue;
    return Error(ErrorCode::kDuplicateColumn, "a Delta table cannot have both ",
                 Quoted(first->second), " and ", Quoted(column->name()))
        .Detail("its names ignore case")
        .ToStatus();
  }
  return Status::OK();
}

Status CheckPartitionColumns(const Layout& layout) {
  for (const int position : layout.partition_columns) {
    const arrow::Field& column = *layout.columns[position];
    const LogicalType type = LogicalType::Of(column.type());
    if (type.num_fields() == 0 && type.id() != TypeId::kBlob) continue;
    return Error(ErrorCode::kNotSupported, "column ", Quoted(column.name()), " is ", type.name(),
                 ", which cannot name a partition")
        .ToStatus();
  }
  if (layout.partition_columns.size() < layout.columns.size()) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "a table needs a column that does not name a partition")
      .ToStatus();
}

}  // namespace

ColumnMapping ColumnMappingOf(const Protocol& protocol, const Metadata& metadata) {
  if (protocol.reader_version != 2 && !protocol.reader_features.contains("columnMapping"))
    return ColumnMapping::kNone;
  const std::string mode = AsciiLower(metadata.Property("delta.columnMapping.mode"));
  if (mode.empty() || mode == "none") return ColumnMapping::kNone;
  if (mode == "name") return ColumnMapping::kName;
  if (mode == "id") return ColumnMapping::kId;
  throw Failure(Status::NotImplemented("it has the columnMapping mode ", QuoteString(mode)));
}

Result<TableSchema> TableSchema::Of(const Protocol& protocol, const Metadata& metadata) {
  return Guarded([&]() -> Result<TableSchema> {
    const ColumnMapping mapping = ColumnMappingOf(protocol, metadata);
    TableSchema schema{ReadFields(ParseJson(metadata.schema), mapping != ColumnMapping::kNone, 0)};
    schema.columns_to_read = schema.columns;
    KeepOnly(mapping, &schema.columns_to_read);
    for (const std::string& name : metadata.partition_columns) {
      const auto found = std::ranges::find_if(
          schema.columns, [&](const LakeField& own) { return EqualsIgnoreCase(own.name, name); });
      if (found == schema.columns.end() || !found->children.empty())
        return Status::Invalid("its partition column ", Quoted(name), " is no plain column");
      schema.partition_columns.push_back(static_cast<int>(found - schema.columns.begin()));
    }
    return schema;
  });
}

Result<LogicalType> StorableType(const std::string& column, const LogicalType& type) {
  if (const std::optional<LogicalType> widened = Widened(type)) return LogicalType(*widened);
  return Error(ErrorCode::kNotSupported, "column ", Quoted(column), " is ", type.name(),
               ", which a Delta table cannot hold")
      .Hint(IsUnnamedStruct(type) ? "give the struct's fields names" : "cast it, as to VARCHAR")
      .ToStatus();
}

Status SetLayout(const Layout& layout, Protocol* protocol, Metadata* metadata) {
  RETURN_IF_ERROR(CheckNamesDiffer(layout.columns));
  RETURN_IF_ERROR(CheckPartitionColumns(layout));
  RETURN_IF_ERROR(CheckFileSchema(arrow::Schema(layout.columns)));
  const Json before = metadata->schema.empty() ? Json() : ParseJson(metadata->schema);
  FieldWriter writer(protocol, metadata);
  Json fields = Json::array();
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    const arrow::Field& column = *layout.columns[i];
    Json field = layout.sources[i] >= 0
                     ? before.at("fields").at(layout.sources[i])
                     : writer.Field(column.name(), LogicalType::Of(column.type()));
    field["name"] = column.name();
    field["nullable"] = column.nullable();
    fields.push_back(std::move(field));
  }
  metadata->schema = Json{{"type", "struct"}, {"fields", std::move(fields)}}.dump();
  metadata->partition_columns =
      Map(layout.partition_columns, [&](int i) { return layout.columns[i]->name(); });
  return Status::OK();
}

}  // namespace bowstring::delta
