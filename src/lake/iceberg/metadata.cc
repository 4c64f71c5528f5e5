#include "lake/iceberg/metadata.h"

#include "io/file_format.h"
#include "io/read_errors.h"
#include "lake/iceberg/decompress.h"
#include "lake/iceberg/json.h"
#include "lake/iceberg/schema.h"
#include "runtime/cancellation.h"

namespace bowstring::iceberg {
namespace {

void CheckFormatVersion(const Json& json) {
  const std::optional<int> version = json.is_object() ? FindInt(json, "format-version") : 0;
  if (version < 1) throw Malformed("it is not the metadata file of an Iceberg table");
  if (version > 2) {
    throw Unsupported("Iceberg's format version ", *version,
                      " is not supported; versions 1 and 2 are");
  }
}

std::optional<std::string> FindProperty(const Json& json, const char* key) {
  const Json* properties = FindMember(json, "properties");
  return properties != nullptr ? FindText(*properties, key) : std::nullopt;
}

// Version 1 may have just one schema and one spec, under other names.
void ParseSchemas(const Json& json, TableMetadata* table) {
  const NameMapping mapping =
      ParseNameMapping(FindProperty(json, "schema.name-mapping.default").value_or("[]"));
  const auto add = [&](const Json& schema) {
    CheckCancelled();
    const int id = FindInt(schema, "schema-id").value_or(0);
    table->schemas[id] = ParseSchema(schema, mapping);
    return id;
  };
  for (const Json& schema : ListMember(json, "schemas")) add(schema);
  const std::optional<int> current = FindInt(json, "current-schema-id");
  table->current_schema_id =
      current && !table->schemas.empty() ? *current : add(Member(json, "schema"));
  if (!table->schemas.contains(table->current_schema_id))
    throw Malformed("it lacks its current schema, ", table->current_schema_id);
}

PartitionSpec ParseSpec(const Json::array_t& fields) {
  constexpr int kFirstFieldId = 1000;
  PartitionSpec spec;
  for (const Json& field : fields) {
    const int default_id = kFirstFieldId + static_cast<int>(spec.size());
    const bool has_one_source = ListMember(field, "source-ids").size() <= 1;
    spec.push_back(
        {IntMember(field, "source-id"), FindInt(field, "field-id").value_or(default_id),
         has_one_source ? Transform::Parse(TextMember(field, "transform")) : Transform()});
  }
  return spec;
}

void ParseSpecs(const Json& json, TableMetadata* table) {
  for (const Json& spec : ListMember(json, "partition-specs"))
    table->specs[IntMember(spec, "spec-id")] = ParseSpec(ListMember(spec, "fields"));
  if (table->specs.empty()) table->specs[0] = ParseSpec(ListMember(json, "partition-spec"));
}

SnapshotInfo ParseSnapshot(const Json& json) {
  SnapshotInfo snapshot{LongMember(json, "snapshot-id"), FindInt(json, "schema-id")};
  if (FindMember(json, "manifest-list") != nullptr || FindMember(json, "manifests") == nullptr)
    snapshot.manifest_list = TextMember(json, "manifest-list");
  for (const Json& path : ListMember(json, "manifests"))
    snapshot.manifests.push_back(AsText(path, "manifests"));
  if (const Json* summary = FindMember(json, "summary")) {
    const Json* count = FindMember(*summary, "total-data-files");
    snapshot.has_data_files = count != nullptr && count->is_string() && *count != "0";
  }
  return snapshot;
}

void ParseSnapshots(const Json& json, TableMetadata* table) {
  for (const Json& snapshot : ListMember(json, "snapshots"))
    table->snapshots[LongMember(snapshot, "snapshot-id")] = ParseSnapshot(snapshot);
  for (const Json& entry : ListMember(json, "snapshot-log")) {
    table->snapshot_log.push_back(
        {LongMember(entry, "timestamp-ms"), LongMember(entry, "snapshot-id")});
  }
  if (const Json* refs = FindMember(json, "refs")) {
    for (const auto& [name, ref] : refs->items())
      table->refs[name] = {LongMember(ref, "snapshot-id"), TextMember(ref, "type") == "branch"};
  }
  // Java writes -1 for none.
  const int64_t current = FindLong(json, "current-snapshot-id").value_or(-1);
  if (current != -1) table->refs.insert({"main", {current, true}});
  const auto main = table->refs.find("main");
  if (main == table->refs.end()) return;
  if (current != -1 && main->second.snapshot_id != current)
    throw Malformed("its branch main is not at its current snapshot");
  table->current_snapshot_id = main->second.snapshot_id;
  if (!table->snapshots.contains(*table->current_snapshot_id))
    throw Malformed("it lacks its current snapshot, ", *table->current_snapshot_id);
}

TableMetadata ParseMetadata(const std::string& path, const Json& json) {
  CheckFormatVersion(json);
  TableMetadata table{path, FindText(json, "table-uuid").value_or(""), TextMember(json, "location"),
                      FindProperty(json, "write.metadata.path")};
  if (FindProperty(json, "encryption.key-id")) throw Unsupported("encryption is not supported");
  ParseSchemas(json, &table);
  ParseSpecs(json, &table);
  ParseSnapshots(json, &table);
  for (const Json& entry : ListMember(json, "metadata-log"))
    table.previous_files.push_back(TextMember(entry, "metadata-file"));
  return table;
}

}  // namespace

Result<TableMetadata> ReadMetadata(const std::string& path, const FileAccess& access) {
  return GuardRead(path, [&]() -> Result<TableMetadata> {
    ASSIGN_OR_RETURN(std::string text, ReadMetadataBytes(path, access));
    if (CompressionOfMagic(text) == Compression::GZIP) {
      const std::string compressed = std::exchange(text, "");
      RETURN_IF_ERROR(Gunzip(compressed, &text));
    }
    return ParseMetadata(path, ParseJson(text));
  });
}

}  // namespace bowstring::iceberg
