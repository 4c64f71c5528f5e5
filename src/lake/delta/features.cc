#include "lake/delta/features.h"

#include <algorithm>
#include <array>

#include "common/collections.h"
#include "common/identifier.h"

namespace bowstring::delta {
namespace {

// A column of the variant type is refused with the schema.
constexpr auto kReaderFeatures = std::to_array<std::string_view>(
    {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview",
     "v2Checkpoint", "vacuumProtocolCheck", "variantType", "variantType-preview"});

// A writer feature that asks nothing of us until the table makes use of it.
struct DormantFeature {
  std::string_view name;
  // It is used if a field's metadata has a key that starts so, or if a property that starts so is
  // set and is not false.
  std::string_view key;
};

constexpr auto kDormantFeatures = std::to_array<DormantFeature>({
    {"invariants", "delta.invariants"},
    {"checkConstraints", "delta.constraints."},
    {"changeDataFeed", "delta.enableChangeDataFeed"},
    {"generatedColumns", "delta.generationExpression"},
    {"identityColumns", "delta.identity."},
    {"allowColumnDefaults", "CURRENT_DEFAULT"},
    {"inCommitTimestamp", "delta.enableInCommitTimestamps"},
});

// What each writer version up to 6 adds to the one before it.
constexpr auto kLegacyFeatures = std::to_array<std::pair<int, std::string_view>>({
    {2, "appendOnly"},
    {2, "invariants"},
    {3, "checkConstraints"},
    {4, "changeDataFeed"},
    {4, "generatedColumns"},
    {5, "columnMapping"},
    {6, "identityColumns"},
});

bool HasKey(const Json& value, std::string_view start) {
  return value.is_structured() && std::ranges::any_of(value.items(), [&](const auto& item) {
           return item.key().starts_with(start) || HasKey(item.value(), start);
         });
}

bool IsUsed(const DormantFeature& feature, const Metadata& metadata, const Json& schema) {
  return HasKey(schema, feature.key) ||
         std::ranges::any_of(metadata.properties, [&](const auto& property) {
           return property.first.starts_with(feature.key) &&
                  (feature.key.ends_with('.') || metadata.IsEnabled(property.first));
         });
}

Status Lacking(const std::string& root, const char* action, const std::vector<std::string>& needs) {
  if (needs.empty()) return Status::OK();
  return Error(ErrorCode::kNotSupported, "the Delta table ", QuoteString(root), " cannot be ",
               action, ", as it needs ", JoinTexts(needs, " and "))
      .ToStatus();
}

}  // namespace

Status CheckReadable(const std::string& root, const Protocol& protocol, const Metadata& metadata) {
  std::vector<std::string> needs;
  if (protocol.reader_version < 1 || protocol.reader_version > 3)
    needs.push_back(Concat("reader version ", protocol.reader_version));
  for (const std::string& feature : protocol.reader_features) {
    if (std::ranges::count(kReaderFeatures, feature) == 0)
      needs.push_back("the feature " + feature);
  }
  const auto format =
      MemberOr<std::string>(MemberOr(metadata.others, "format", Json()), "provider", "parquet");
  if (format != "parquet") needs.push_back("the file format " + format);
  return Lacking(root, "read", needs);
}

Status CheckWritable(const std::string& root, const Protocol& protocol, const Metadata& metadata) {
  std::vector<std::string> needs;
  if (protocol.writer_version < 1 || protocol.writer_version > 7)
    needs.push_back(Concat("writer version ", protocol.writer_version));
  for (const std::string& feature : protocol.writer_features) {
    if (std::ranges::count(kReaderFeatures, feature) == 0 &&
        std::ranges::count(kDormantFeatures, feature, &DormantFeature::name) == 0 &&
        feature != "appendOnly" && feature != "domainMetadata")
      needs.push_back("the feature " + feature);
  }
  const Json schema = ParseJson(metadata.schema);
  for (const DormantFeature& feature : kDormantFeatures) {
    if (IsUsed(feature, metadata, schema)) needs.push_back(Concat("the feature ", feature.name));
  }
  return Lacking(root, "written", needs);
}

void AddReaderFeature(const std::string& feature, Protocol* protocol) {
  for (const auto& [version, implied] : kLegacyFeatures) {
    if (protocol->writer_version < 7 && version <= protocol->writer_version)
      protocol->writer_features.emplace(implied);
  }
  if (protocol->writer_features.contains("columnMapping") && protocol->reader_version == 2)
    protocol->reader_features.insert("columnMapping");
  protocol->reader_version = 3;
  protocol->writer_version = 7;
  protocol->reader_features.insert(feature);
  protocol->writer_features.insert(feature);
}

}  // namespace bowstring::delta
