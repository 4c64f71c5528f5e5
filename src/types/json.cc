// JSON is text that has been checked to be JSON. It keeps its spelling, and compares by it.
#include <new>

#include <arrow/extension/json.h>
#include <simdjson.h>

#include "types/type_definition.h"

namespace bowstring {
namespace {

std::optional<std::string> ParseJson(std::string_view text) {
  // A parser keeps its buffers, so one that has seen a long text is not kept.
  constexpr size_t kLongText = 64 << 10;
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser fresh;
  simdjson::dom::parser& parser = text.size() < kLongText ? kept : fresh;
  parser.number_as_string(true);
  const simdjson::error_code error = parser.parse(text.data(), text.size()).error();
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS ? std::optional(std::string(text)) : std::nullopt;
}

std::string JsonText(std::string_view text) { return std::string(text); }

}  // namespace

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
