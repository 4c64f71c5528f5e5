// Taking apart the JSON of metadata files and of Avro schemas.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "lake/iceberg/malformed.h"

namespace bowstring::iceberg {

using Json = nlohmann::json;

// All of these throw Malformed.
Json ParseJson(std::string_view text);

// Null if the member is absent or null.
const Json* FindMember(const Json& object, const char* key);
const Json& Member(const Json& object, const char* key);

const std::string& AsText(const Json& value, const char* key);
const std::string& TextMember(const Json& object, const char* key);
std::optional<std::string> FindText(const Json& object, const char* key);
int64_t LongMember(const Json& object, const char* key);
std::optional<int64_t> FindLong(const Json& object, const char* key);
int IntMember(const Json& object, const char* key);
std::optional<int> FindInt(const Json& object, const char* key);
// Empty if the member is absent.
const Json::array_t& ListMember(const Json& object, const char* key);

}  // namespace bowstring::iceberg
