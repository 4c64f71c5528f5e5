#include "formats/hive.h"

#include <arrow/util/string.h>
#include <arrow/util/uri.h>
#include <arrow/util/utf8.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/cast.h"

namespace bowstring {
namespace {

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

TypePtr TypeOf(const std::vector<Value>& texts) {
  for (const TypePtr& type :
       {arrow::int64(), arrow::float64(), arrow::date32(), TimestampType(), arrow::boolean()}) {
    const auto survives = [&](const Value& text) {
      const Result<Value> value = CastValue(text, type, {});
      return text.is_null() || (value.ok() && ValueText(*value) == text.text());
    };
    if (std::ranges::all_of(texts, survives) && !std::ranges::all_of(texts, &Value::is_null))
      return type;
  }
  return arrow::utf8();
}

// Not every reader unescapes a key, so its spaces and accents are left alone.
std::string Escaped(std::string_view text, bool is_key) {
  std::string escaped;
  for (const char c : text) {
    const bool is_high = (c & 0x80) != 0;
    const bool is_plain =
        is_high || c == ' ' ? is_key : std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    escaped += is_plain ? std::string(1, c) : "%" + arrow::HexEncode(&c, 1);
  }
  return escaped;
}

}  // namespace

Result<std::vector<FileColumn>> PartitionColumns(const std::vector<ListedFile>& files,
                                                 const DeclaredColumns& declared,
                                                 const BindContext& context) {
  ColumnUnion keys;
  std::vector<std::vector<Value>> texts;
  for (size_t file = 0; file < files.size(); ++file) {
    for (const std::string_view folder : files[file].folders) {
      const size_t equals = folder.find('=');
      if (equals == std::string_view::npos || equals == 0) continue;
      const size_t key = keys.Add({arrow::util::UriUnescape(folder.substr(0, equals))})[0];
      texts.resize(keys.names().size(), std::vector(files.size(), Value::Null(arrow::utf8())));
      const std::string_view value = folder.substr(equals + 1);
      if (value == kNullValue) continue;
      const std::string text = arrow::util::UriUnescape(value);
      texts[key][file] = Value::String(arrow::util::ValidateUTF8(text) ? text : value);
    }
  }
  std::vector<FileColumn> columns;
  for (size_t key = 0; key < texts.size(); ++key) {
    const std::string& name = keys.names()[key];
    const TypePtr type = declared.TypeOf(name) ? declared.TypeOf(name) : TypeOf(texts[key]);
    ASSIGN_OR_RETURN(auto values, TryMap(texts[key], [&](const Value& text) {
                       return CastValue(text, type, context);
                     }));
    columns.push_back({arrow::field(name, type), std::move(values)});
  }
  return columns;
}

std::string PartitionFolder(std::string_view key, std::optional<std::string_view> value) {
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
