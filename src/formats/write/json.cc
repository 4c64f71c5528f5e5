// An object for each row. Lists are arrays, and whatever JSON has no type for is a string.
#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "bowstring/format.h"
#include "common/json_text.h"
#include "formats/write/encoder.h"
#include "functions/cast.h"

namespace bowstring {
namespace {

using Texts = std::vector<std::string>;

struct JsonStyle {
  bool as_array;
  // JSON has no NaN or Infinity, though some readers take the bare words.
  bool quotes_non_finite;

  Result<Texts> Values(const arrow::Array& values) const {
    ASSIGN_OR_RETURN(Texts texts, Slots(values));
    for (int64_t row = 0; row < values.length(); ++row) {
      if (values.IsNull(row)) texts[row] = "null";
    }
    return texts;
  }

  Result<Texts> Slots(const arrow::Array& values) const {
    switch (values.type_id()) {
      case arrow::Type::STRUCT:
        return Objects(static_cast<const arrow::StructArray&>(values),
                       IsUnnamedStruct(LogicalType::Of(values.type())));
      case arrow::Type::MAP:
      case arrow::Type::LIST:
        return Lists(static_cast<const arrow::ListArray&>(values));
      case arrow::Type::LARGE_LIST:
        return Lists(static_cast<const arrow::LargeListArray&>(values));
      case arrow::Type::FIXED_SIZE_LIST:
        return Lists(static_cast<const arrow::FixedSizeListArray&>(values));
      default:
        return Scalars(values);
    }
  }

  template <typename List>
  Result<Texts> Lists(const List& lists) const {
    const int64_t first = lists.length() > 0 ? lists.value_offset(0) : 0;
    const int64_t end = lists.length() > 0 ? lists.value_offset(lists.length()) : 0;
    ASSIGN_OR_RETURN(const Texts elements, Values(*lists.values()->Slice(first, end - first)));
    Texts texts(lists.length(), "[");
    for (int64_t row = 0; row < lists.length(); ++row) {
      for (int64_t i = 0; i < lists.value_length(row); ++i)
        texts[row].append(i > 0 ? "," : "").append(elements[lists.value_offset(row) - first + i]);
      texts[row] += ']';
    }
    return texts;
  }

  // Fields without names are f1, f2 and so on, as in PostgreSQL, so that no key is repeated.
  Result<Texts> Objects(const arrow::StructArray& structs, bool is_unnamed) const {
    Texts texts(structs.length(), "{");
    for (int i = 0; i < structs.num_fields(); ++i) {
      ASSIGN_OR_RETURN(const Texts values, Values(*structs.field(i)));
      const std::string name = is_unnamed ? Concat("f", i + 1) : structs.type()->field(i)->name();
      const std::string key = (i > 0 ? "," : "") + JsonString(name) + ":";
      for (size_t row = 0; row < texts.size(); ++row) texts[row].append(key).append(values[row]);
    }
    for (std::string& text : texts) text += '}';
    return texts;
  }

  // A value of type JSON is written as itself, on one line. Arrow does not check that it is JSON.
  static Result<Texts> Documents(const arrow::StringArray& values, const LogicalType& type) {
    Texts texts;
    for (const auto cell : values) {
      std::string& text = texts.emplace_back(cell.value_or("null"));
      RETURN_IF_ERROR(CastValue(Value::String(text), type, {}));
      std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    }
    return texts;
  }

  Result<Texts> Scalars(const arrow::Array& values) const {
    const LogicalType type = LogicalType::Of(values.type());
    const bool is_bare = IsNumeric(type) || IsWideDecimal(type) || type.id() == TypeId::kBoolean;
    ASSIGN_OR_RETURN(const auto formatted, FormatValues(values));
    if (type.id() == TypeId::kJson) return Documents(*formatted, type);
    Texts texts;
    for (const auto cell : *formatted) {
      const std::string_view text = cell.value_or("");
      const bool is_word = quotes_non_finite && (text == "NaN" || text.ends_with("Infinity"));
      texts.push_back(is_bare && !is_word ? std::string(text) : JsonString(text));
    }
    return texts;
  }
};

Status WriteJson(const JsonStyle& style, arrow::RecordBatchReader* rows,
                 arrow::io::OutputStream* out) {
  bool is_first = true;
  for (const auto& batch : *rows) {
    RETURN_IF_ERROR(batch);
    ASSIGN_OR_RETURN(const auto structs, (*batch)->ToStructArray());
    ASSIGN_OR_RETURN(const Texts objects, style.Objects(*structs, false));
    std::string text;
    for (const std::string& object : objects) {
      if (style.as_array) text += std::exchange(is_first, false) ? "[" : ",\n ";
      text.append(object).append(style.as_array ? "" : "\n");
    }
    RETURN_IF_ERROR(out->Write(text));
  }
  return style.as_array ? out->Write(is_first ? "[]\n" : "]\n") : Status::OK();
}

}  // namespace

Encoder JsonEncoder(OptionReader* options) {
  const JsonStyle style{options->Flag("array").value_or(false),
                        options->Flag("quote_non_finite").value_or(true)};
  return std::bind_front(WriteJson, style);
}

}  // namespace bowstring
