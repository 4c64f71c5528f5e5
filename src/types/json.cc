#include "types/json.h"

#include <new>

#include <arrow/extension/json.h>
#include <simdjson.h>

#include "types/type_definition.h"

namespace bowstring {
namespace {

// What `read` makes of the parsed value, or nothing if the text is not JSON.
template <typename Read>
std::optional<std::string> ReadJson(std::string_view text, const Read& read) {
  // A parser keeps its buffers, so one that has seen a long text is not kept.
  constexpr size_t kLongText = 64 << 10;
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser fresh;
  simdjson::dom::parser& parser = text.size() < kLongText ? kept : fresh;
  parser.number_as_string(true);
  simdjson::dom::element value;
  const simdjson::error_code error = parser.parse(text.data(), text.size()).get(value);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS ? read(value) : std::nullopt;
}

std::optional<std::string> ParseJson(std::string_view text) {
  return ReadJson(text, [&](simdjson::dom::element) { return std::optional(std::string(text)); });
}

std::string JsonText(std::string_view text) { return std::string(text); }

}  // namespace

std::optional<std::string> JsonStringValue(std::string_view json) {
  return ReadJson(json, [](simdjson::dom::element value) {
    return value.is_string() ? std::optional(std::string(value.get_string().value_unsafe()))
                             : std::nullopt;
  });
}

extern const TypeDefinition kJsonType{
    .id = TypeId::kJson,
    .names = "JSON",
    .physical = PhysicalType::kString,
    .supertype = TypeId::kVarchar,
    .extension = "arrow.json",
    .to_arrow = [](const LogicalType&) { return arrow::extension::json(); },
    .text = TextFormOf<ParseJson, JsonText>(),
};

}  // namespace bowstring
