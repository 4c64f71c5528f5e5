#include "lake/iceberg/json.h"

#include <utility>

#include "common/identifier.h"

namespace bowstring::iceberg {

Json ParseJson(std::string_view text) {
  Json parsed = Json::parse(text, nullptr, false);
  if (parsed.is_discarded()) throw Malformed("it is not valid JSON, or holds some that is not");
  return parsed;
}

const Json* FindMember(const Json& object, const char* key) {
  if (!object.is_object()) throw Malformed("there is no object where ", Quoted(key), " belongs");
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& Member(const Json& object, const char* key) {
  if (const Json* value = FindMember(object, key)) return *value;
  throw Malformed(Quoted(key), " is missing");
}

const std::string& AsText(const Json& value, const char* key) {
  if (!value.is_string()) throw Malformed(Quoted(key), " is not text");
  return value.get_ref<const std::string&>();
}

const std::string& TextMember(const Json& object, const char* key) {
  return AsText(Member(object, key), key);
}

std::optional<std::string> FindText(const Json& object, const char* key) {
  if (FindMember(object, key) == nullptr) return std::nullopt;
  return TextMember(object, key);
}

int64_t LongMember(const Json& object, const char* key) {
  const Json& value = Member(object, key);
  if (!value.is_number_integer() ||
      (value.is_number_unsigned() && !std::in_range<int64_t>(value.get<uint64_t>())))
    throw Malformed(Quoted(key), " is not an integer of 64 bits");
  return value.get<int64_t>();
}

std::optional<int64_t> FindLong(const Json& object, const char* key) {
  if (FindMember(object, key) == nullptr) return std::nullopt;
  return LongMember(object, key);
}

int IntMember(const Json& object, const char* key) {
  const int64_t value = LongMember(object, key);
  if (!std::in_range<int>(value)) throw Malformed(Quoted(key), " is not an integer of 32 bits");
  return static_cast<int>(value);
}

std::optional<int> FindInt(const Json& object, const char* key) {
  if (FindMember(object, key) == nullptr) return std::nullopt;
  return IntMember(object, key);
}

const Json::array_t& ListMember(const Json& object, const char* key) {
  static const Json::array_t none;
  const Json* value = FindMember(object, key);
  if (value == nullptr) return none;
  if (!value->is_array()) throw Malformed(Quoted(key), " is not a list");
  return value->get_ref<const Json::array_t&>();
}

}  // namespace bowstring::iceberg
