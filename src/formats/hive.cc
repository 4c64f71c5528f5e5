#include "formats/hive.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/string.h>
#include <arrow/util/uri.h>
#include <arrow/util/utf8.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/arrow_import.h"

namespace bowstring {
namespace {

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";
// Its value is an Arrow IPC schema in base64, as that of ARROW:schema is.
constexpr const char* kRecordedKeys = "bowstring:partition_keys";

// Hive and Spark take each %XX for a character, not for a byte, so only ASCII is escaped. Not every
// reader unescapes a key, so its spaces are left alone.
std::string Escaped(std::string_view text, bool is_key) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = (c & 0x80) != 0 || std::isalnum(c) != 0 || c == '-' || c == '_' ||
                          c == '.' || (c == ' ' && is_key);
    escaped += is_plain ? std::string(1, c) : "%" + arrow::HexEncode(&c, 1);
  }
  return escaped;
}

Result<std::shared_ptr<arrow::Schema>> DecodeSchema(const std::string& text) {
  ASSIGN_OR_RETURN(std::string bytes, Result<std::string>(arrow::util::base64_decode(text)));
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  return arrow::ipc::ReadSchema(&input, &dictionaries);
}

}  // namespace

std::string UnescapePartitionText(std::string_view spelling) {
  std::string text = arrow::util::UriUnescape(spelling);
  return arrow::util::ValidateUTF8(text) ? text : std::string(spelling);
}

std::optional<PartitionName> ParsePartitionFolder(std::string_view folder) {
  const size_t equals = folder.find('=');
  if (equals == std::string_view::npos || equals == 0) return std::nullopt;
  PartitionName name{UnescapePartitionText(folder.substr(0, equals))};
  if (const std::string_view value = folder.substr(equals + 1); value != kNullValue)
    name.spelling = value;
  return name;
}

Result<std::shared_ptr<arrow::KeyValueMetadata>> RecordKeys(const arrow::FieldVector& keys) {
  ASSIGN_OR_RETURN(const auto bytes, arrow::ipc::SerializeSchema(arrow::Schema(keys)));
  return arrow::key_value_metadata({kRecordedKeys},
                                   {arrow::util::base64_encode(std::string_view(*bytes))});
}

arrow::FieldVector RecordedKeys(const arrow::Schema& file) {
  if (!file.HasMetadata() || !file.metadata()->Contains(kRecordedKeys)) return {};
  const auto keys = file.metadata()->Get(kRecordedKeys).Map(DecodeSchema);
  // A damaged record leaves the types to be guessed.
  return keys.ok() ? Map((*keys)->fields(), ImportField) : arrow::FieldVector();
}

Result<std::string> PartitionFolder(std::string_view key, std::optional<std::string_view> value) {
  if (value && value->empty()) {
    return Error(ErrorCode::kInvalidArgument, "the partition column ", Quoted(key),
                 " has an empty value")
        .Detail("Hive and Spark have no folder name for that")
        .Hint("replace it, as with nullif(", QuoteIfNeeded(key), ", '')")
        .ToStatus();
  }
  const auto escape_first = [](std::string* text) {
    text->replace(0, 1, "%" + arrow::HexEncode(text->substr(0, 1)));
  };
  std::string name = Escaped(key, true);
  if (name.starts_with('.') || name.starts_with('_')) escape_first(&name);
  std::string text = Escaped(value.value_or(kNullValue), false);
  // Other readers take the word NULL for NULL too.
  if (value && (text == kNullValue || EqualsIgnoreCase(text, "null"))) escape_first(&text);
  return name + "=" + text;
}

}  // namespace bowstring
