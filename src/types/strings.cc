// VARCHAR and BLOB.
#include <charconv>

#include <arrow/type.h>
#include <fmt/format.h>

#include "types/type_definition.h"

namespace bowstring {
namespace {

std::optional<std::string> ParseVarchar(std::string_view text) { return std::string(text); }
std::string VarcharText(std::string_view text) { return std::string(text); }

// \xNN is a byte.
std::optional<std::string> ParseBlob(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape = text.size() >= 4 && text.starts_with("\\x") &&
                           std::from_chars(&text[2], &text[2] + 2, byte, 16).ptr == &text[2] + 2;
    bytes += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return bytes;
}

std::string BlobText(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool printable =
        byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"';
    text += printable ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02X}", byte);
  }
  return text;
}

}  // namespace

extern const TypeDefinition kVarcharType{
    .id = TypeId::kVarchar,
    .names = "VARCHAR TEXT STRING CHAR CHARACTER NVARCHAR NCHAR BPCHAR",
    .physical = PhysicalType::kString,
    .to_arrow = StoredAs<arrow::utf8>,
    .text = TextFormOf<ParseVarchar, VarcharText>(),
};

extern const TypeDefinition kBlobType{
    .id = TypeId::kBlob,
    .names = "BLOB BYTEA BINARY VARBINARY",
    .physical = PhysicalType::kString,
    .to_arrow = StoredAs<arrow::binary>,
    .text = TextFormOf<ParseBlob, BlobText>(),
};

}  // namespace bowstring
