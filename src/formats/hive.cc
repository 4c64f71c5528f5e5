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
#include "functions/cast.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

using Spelling = std::optional<std::string>;

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";
// Its value is an Arrow IPC schema in base64, as that of ARROW:schema is.
constexpr const char* kRecordedKeys = "bowstring:partition_keys";

std::string Unescaped(std::string_view spelling) {
  std::string text = arrow::util::UriUnescape(spelling);
  return arrow::util::ValidateUTF8(text) ? text : std::string(spelling);
}

// Some writers spell NULL as the word, which is NULL unless it can be text.
bool IsNullIn(const LogicalType& type, const Spelling& spelling) {
  return !spelling ||
         (type.physical() != PhysicalType::kString && EqualsIgnoreCase(*spelling, "null"));
}

Result<Value> ValueOf(const Spelling& spelling, const LogicalType& type,
                      const BindContext& context) {
  if (!spelling || IsNullIn(type, spelling)) return Value::Null(type);
  return CastValue(Value::String(Unescaped(*spelling)), type, context);
}

bool IsWrittenAs(const LogicalType& type, const PartitionKey& key) {
  return std::ranges::all_of(key.spellings, [&](const Spelling& spelling) {
    const Result<Value> value = ValueOf(spelling, type, {});
    return value.ok() &&
           (value->is_null() || ValueText(*value) == Unescaped(spelling.value_or("")));
  });
}

// Null if no file has one.
ArrowType RecordedType(const std::string& key, const arrow::FieldVector& recorded) {
  ArrowType type;
  for (const auto& field : recorded) {
    if (!EqualsIgnoreCase(field->name(), key)) continue;
    if (type == nullptr) {
      type = field->type();
      continue;
    }
    const auto wider = WidenedType(LogicalType::Of(type), LogicalType::Of(field->type()));
    if (!wider) return arrow::utf8();
    type = wider->ToArrow();
  }
  return type;
}

ArrowType TypeOf(const PartitionKey& key, const arrow::FieldVector& recorded) {
  if (ArrowType type = RecordedType(key.name, recorded);
      type && IsWrittenAs(LogicalType::Of(type), key))
    return type;
  for (const LogicalType& type : {LogicalType::BigInt(), LogicalType::Double(), LogicalType::Date(),
                                  LogicalType::Timestamp(), LogicalType::Boolean()}) {
    const auto is_null = [&](const Spelling& spelling) { return IsNullIn(type, spelling); };
    if (IsWrittenAs(type, key) && !std::ranges::all_of(key.spellings, is_null))
      return type.ToArrow();
  }
  return arrow::utf8();
}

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

std::vector<PartitionKey> PartitionKeys(const std::vector<ListedFile>& files) {
  UnionByName names;
  std::vector<PartitionKey> keys;
  for (size_t file = 0; file < files.size(); ++file) {
    for (const std::string_view folder : files[file].folders) {
      const size_t equals = folder.find('=');
      if (equals == std::string_view::npos || equals == 0) continue;
      const size_t key = names.Add({Unescaped(folder.substr(0, equals))})[0];
      if (key == keys.size())
        keys.push_back({names.names()[key], std::vector<Spelling>(files.size())});
      const std::string_view value = folder.substr(equals + 1);
      if (value != kNullValue) keys[key].spellings[file] = value;
    }
  }
  return keys;
}

Result<FileColumn> PartitionColumn(const PartitionKey& key, const DeclaredColumns& declared,
                                   const arrow::FieldVector& recorded, const BindContext& context) {
  const auto given = declared.TypeOf(key.name);
  const ArrowType type = given ? given->ToArrow() : TypeOf(key, recorded);
  const LogicalType logical = LogicalType::Of(type);
  ASSIGN_OR_RETURN(auto values, TryMap(key.spellings, [&](const Spelling& spelling) {
                     return ValueOf(spelling, logical, context);
                   }));
  return FileColumn{arrow::field(key.name, type), std::move(values)};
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
  return keys.ok() ? (*keys)->fields() : arrow::FieldVector();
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
