// The entries of a Delta table's log, as "Actions" in the Delta protocol defines them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "common/error.h"

namespace bowstring::delta {

// Reading a value that is missing or of another type throws, which GuardRead makes invalid_file.
using Json = nlohmann::json;
Json ParseJson(std::string_view text);

// Null unless `object` has that key, with a value other than null.
const Json* Member(const Json& object, const std::string& key);

template <typename T>
T MemberOr(const Json& object, const std::string& key, T otherwise) {
  const Json* member = Member(object, key);
  return member != nullptr ? member->get<T>() : std::move(otherwise);
}

// Milliseconds since 1970, as the log counts time.
int64_t NowInMillis();
std::string RandomUuid();

struct Protocol {
  int reader_version = 1;
  int writer_version = 2;
  std::set<std::string> reader_features{};
  std::set<std::string> writer_features{};

  static Protocol From(const Json& action);
  Json ToJson() const;
  bool operator==(const Protocol&) const = default;
};

struct Metadata {
  std::string id;
  // A struct type in JSON.
  std::string schema;
  std::vector<std::string> partition_columns;
  std::map<std::string, std::string> properties;
  // The members that are only passed on, such as the description.
  Json others = Json::object();

  static Metadata From(const Json& action);
  Json ToJson() const;

  // Empty if it is not set.
  std::string Property(const std::string& name) const;
  bool IsEnabled(const std::string& property) const;
  // A property such as "interval 7 days", in milliseconds.
  Result<int64_t> Duration(const std::string& property, int64_t otherwise) const;
};

// Where the positions of a file's deleted rows are.
struct DeletionVector {
  // 'u', 'i' or 'p'.
  std::string storage_type;
  std::string path_or_inline;
  std::optional<int64_t> offset;
  int64_t size = 0;
  int64_t cardinality = 0;

  bool operator==(const DeletionVector&) const = default;
};

// An `add` or a `remove`.
struct FileAction {
  // A URI, which is relative to the table unless it is absolute.
  std::string path;
  // By the physical names of the columns. An empty value is NULL.
  std::map<std::string, std::string> partition_values{};
  int64_t size = 0;
  // When the file was made, or when it was removed.
  int64_t time = 0;
  // JSON, or empty.
  std::string statistics{};
  std::optional<DeletionVector> deletion_vector{};
  Json tags{};
  // From the statistics.
  std::optional<size_t> rows{};

  static FileAction From(const Json& action);
  Json ToAdd(bool changes_data) const;
  Json ToRemove(int64_t removed_at, bool changes_data) const;
};

using FileActionPtr = std::shared_ptr<const FileAction>;

// The absolute path that a URI in the log of the table at `root` stands for.
std::string PathOfUri(const std::string& root, const std::string& uri);

}  // namespace bowstring::delta
