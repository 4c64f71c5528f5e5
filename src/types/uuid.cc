// A UUID is held as its 16 bytes, so that it sorts as its text does.
#include <charconv>

#include <arrow/extension/uuid.h>
#include <fmt/format.h>

#include "common/strings.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

constexpr size_t kUuidBytes = 16;

// As in PostgreSQL: in either case, maybe in braces, and with a hyphen after any four digits.
std::optional<std::string> ParseUuid(std::string_view text) {
  text = Trim(text);
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  std::string bytes;
  while (bytes.size() < kUuidBytes) {
    if (!bytes.empty() && bytes.size() % 2 == 0 && text.starts_with('-')) text.remove_prefix(1);
    uint8_t byte = 0;
    if (text.size() < 2 || std::from_chars(&text[0], &text[0] + 2, byte, 16).ptr != &text[0] + 2)
      return std::nullopt;
    bytes += static_cast<char>(byte);
    text.remove_prefix(2);
  }
  return text.empty() ? std::optional(bytes) : std::nullopt;
}

std::string UuidText(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return text;
}

}  // namespace

extern const TypeDefinition kUuidType{
    .id = TypeId::kUuid,
    .names = "UUID GUID",
    .physical = PhysicalType::kString,
    .supertype = TypeId::kBlob,
    .extension = "arrow.uuid",
    .to_arrow = StoredAs<arrow::extension::uuid>,
    .text = TextFormOf<ParseUuid, UuidText>(),
};

}  // namespace bowstring
