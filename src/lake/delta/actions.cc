#include "lake/delta/actions.h"

#include <chrono>
#include <random>

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/paths.h"
#include "lake/delta/statistics.h"

namespace bowstring::delta {
namespace {

// A null value counts as an empty one.
std::map<std::string, std::string> TextMap(const Json& object, const std::string& key) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : MemberOr<Json::object_t>(object, key, {}))
    texts.emplace(name, value.is_null() ? "" : value.get<std::string>());
  return texts;
}

Json CommonMembers(const FileAction& file, bool changes_data) {
  Json values = Json::object();
  for (const auto& [name, value] : file.partition_values)
    values[name] = value.empty() ? Json() : Json(value);
  Json action = {{"path", file.path},
                 {"partitionValues", std::move(values)},
                 {"size", file.size},
                 {"dataChange", changes_data}};
  if (!file.tags.is_null()) action["tags"] = file.tags;
  if (const std::optional<DeletionVector>& vector = file.deletion_vector) {
    Json& own = action["deletionVector"] = {{"storageType", vector->storage_type},
                                            {"pathOrInlineDv", vector->path_or_inline},
                                            {"sizeInBytes", vector->size},
                                            {"cardinality", vector->cardinality}};
    if (vector->offset) own["offset"] = *vector->offset;
  }
  return action;
}

}  // namespace

// The library parses any depth, but copies and prints by recursion.
Json ParseJson(std::string_view text) {
  constexpr int kDeepest = 256;
  Json parsed = Json::parse(text);
  for (std::vector<std::pair<const Json*, int>> left = {{&parsed, 0}}; !left.empty();) {
    const auto [value, depth] = left.back();
    left.pop_back();
    if (depth > kDeepest) throw Failure(Status::Invalid("its JSON is nested too deeply"));
    if (!value->is_structured()) continue;
    for (const Json& child : *value) left.emplace_back(&child, depth + 1);
  }
  return parsed;
}

const Json* Member(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  return found != object.end() && !found->is_null() ? &*found : nullptr;
}

int64_t NowInMillis() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

std::string RandomUuid() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), random() & 0xffff,
                     random() & 0xfff, (random() & 0x3fff) | 0x8000, random() & 0xffff, random());
}

Protocol Protocol::From(const Json& action) {
  return {action.at("minReaderVersion").get<int>(), action.at("minWriterVersion").get<int>(),
          MemberOr<std::set<std::string>>(action, "readerFeatures", {}),
          MemberOr<std::set<std::string>>(action, "writerFeatures", {})};
}

Json Protocol::ToJson() const {
  Json action = {{"minReaderVersion", reader_version}, {"minWriterVersion", writer_version}};
  if (reader_version == 3) action["readerFeatures"] = reader_features;
  if (writer_version == 7) action["writerFeatures"] = writer_features;
  return action;
}

Metadata Metadata::From(const Json& action) {
  return {action.at("id").get<std::string>(), action.at("schemaString").get<std::string>(),
          MemberOr<std::vector<std::string>>(action, "partitionColumns", {}),
          TextMap(action, "configuration"), action};
}

Json Metadata::ToJson() const {
  Json action = others;
  action["id"] = id;
  action["format"] = {{"provider", "parquet"}, {"options", Json::object()}};
  action["schemaString"] = schema;
  action["partitionColumns"] = partition_columns;
  action["configuration"] = properties;
  return action;
}

std::string Metadata::Property(const std::string& name) const {
  const auto found = properties.find(name);
  return found != properties.end() ? found->second : "";
}

bool Metadata::IsEnabled(const std::string& property) const {
  return AsciiEqualsIgnoreCase(Property(property), "true");
}

Result<int64_t> Metadata::Duration(const std::string& property, int64_t otherwise) const {
  static const RE2 interval(
      R"(\s*(?:interval\s+)?(\d{1,9})\s+(millisecond|second|minute|hour|day|week)s?\s*)");
  static const std::map<std::string, int64_t> units = {{"millisecond", 1},  {"second", 1000},
                                                       {"minute", 60'000},  {"hour", 3'600'000},
                                                       {"day", 86'400'000}, {"week", 604'800'000}};
  const std::string text = AsciiLower(Property(property));
  if (text.empty()) return otherwise;
  int64_t count = 0;
  std::string unit;
  if (RE2::FullMatch(text, interval, &count, &unit)) return count * units.at(unit);
  return Error(ErrorCode::kNotSupported, "the table's ", property, " is ", QuoteString(text))
      .Detail("only one count and unit are understood, as in 'interval 7 days'")
      .ToStatus();
}

FileAction FileAction::From(const Json& action) {
  FileAction file{.path = action.at("path").get<std::string>(),
                  .partition_values = TextMap(action, "partitionValues"),
                  .size = MemberOr<int64_t>(action, "size", 0),
                  .time = MemberOr(action, "modificationTime",
                                   MemberOr<int64_t>(action, "deletionTimestamp", 0)),
                  .statistics = MemberOr<std::string>(action, "stats", ""),
                  .tags = MemberOr(action, "tags", Json())};
  // A checkpoint may have them only as a struct.
  if (const Json* parsed = Member(action, "stats_parsed"); parsed && file.statistics.empty())
    file.statistics = parsed->dump();
  file.rows = RecordedRows(file.statistics);
  if (const Json* vector = Member(action, "deletionVector")) {
    const Json* offset = Member(*vector, "offset");
    file.deletion_vector = {vector->at("storageType").get<std::string>(),
                            vector->at("pathOrInlineDv").get<std::string>(),
                            offset ? std::optional(offset->get<int64_t>()) : std::nullopt,
                            vector->at("sizeInBytes").get<int64_t>(),
                            vector->at("cardinality").get<int64_t>()};
  }
  return file;
}

Json FileAction::ToAdd(bool changes_data) const {
  Json action = CommonMembers(*this, changes_data);
  action["modificationTime"] = time;
  if (!statistics.empty()) action["stats"] = statistics;
  return {{"add", std::move(action)}};
}

Json FileAction::ToRemove(int64_t removed_at, bool changes_data) const {
  Json action = CommonMembers(*this, changes_data);
  action["deletionTimestamp"] = removed_at;
  action["extendedFileMetadata"] = true;
  return {{"remove", std::move(action)}};
}

std::string PathOfUri(const std::string& root, const std::string& uri) {
  std::string path = arrow::util::UriUnescape(uri);
  for (const std::string_view local : {"file://", "file:"}) {
    if (uri.starts_with(Concat(local, '/'))) return path.substr(local.size());
  }
  // Hadoop's names for S3.
  if (uri.starts_with("s3a://") || uri.starts_with("s3n://")) return path.erase(2, 1);
  if (IsUrl(uri)) return path;
  if (!uri.starts_with('/')) return JoinPath(root, path);
  // The same store, from its top.
  return IsUrl(root) ? root.substr(0, root.find('/', root.find("://") + 3)) + path : path;
}

}  // namespace bowstring::delta
