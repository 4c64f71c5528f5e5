#include "json.h"

#include <format>

#include <arrow/array.h>

namespace bowstring::shell {
namespace {

using Texts = std::vector<std::string>;

template <typename List>
arrow::Result<Texts> JsonLists(const List& lists) {
  Texts texts(lists.length());
  for (int64_t row = 0; row < lists.length(); ++row) {
    ARROW_ASSIGN_OR_RAISE(const Texts elements, JsonValues(*lists.value_slice(row)));
    for (const std::string& element : elements)
      texts[row] += (texts[row].empty() ? "" : ",") + element;
    texts[row] = "[" + texts[row] + "]";
  }
  return texts;
}

arrow::Result<Texts> JsonObjects(const arrow::StructArray& structs) {
  Texts texts(structs.length(), "{");
  for (int i = 0; i < structs.num_fields(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const Texts values, JsonValues(*structs.field(i)));
    const std::string key = (i > 0 ? "," : "") + JsonString(structs.type()->field(i)->name()) + ":";
    for (size_t row = 0; row < texts.size(); ++row) texts[row] += key + values[row];
  }
  for (std::string& text : texts) text += "}";
  return texts;
}

arrow::Result<Texts> JsonScalars(const arrow::Array& values) {
  const arrow::Type::type id = values.type_id();
  const bool is_bare = arrow::is_numeric(id) || arrow::is_decimal(id) || id == arrow::Type::BOOL;
  ARROW_ASSIGN_OR_RAISE(const auto formatted, FormatValues(values));
  Texts texts;
  for (const auto cell : *formatted) {
    const std::string_view text = cell.value_or("");
    texts.push_back(is_bare && text != "NaN" && !text.ends_with("Infinity") ? std::string(text)
                                                                            : JsonString(text));
  }
  return texts;
}

arrow::Result<Texts> JsonSlots(const arrow::Array& values) {
  switch (values.type_id()) {
    case arrow::Type::STRUCT:
      return JsonObjects(static_cast<const arrow::StructArray&>(values));
    case arrow::Type::MAP:
    case arrow::Type::LIST:
      return JsonLists(static_cast<const arrow::ListArray&>(values));
    case arrow::Type::LARGE_LIST:
      return JsonLists(static_cast<const arrow::LargeListArray&>(values));
    case arrow::Type::FIXED_SIZE_LIST:
      return JsonLists(static_cast<const arrow::FixedSizeListArray&>(values));
    default:
      return JsonScalars(values);
  }
}

}  // namespace

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\')
      quoted += {'\\', c};
    else if (c == '\n')
      quoted += "\\n";
    else if (static_cast<unsigned char>(c) < ' ')
      quoted += std::format("\\u{:04x}", static_cast<int>(c));
    else
      quoted += c;
  }
  return quoted + '"';
}

arrow::Result<Texts> JsonValues(const arrow::Array& values) {
  ARROW_ASSIGN_OR_RAISE(Texts texts, JsonSlots(values));
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsNull(row)) texts[row] = "null";
  }
  return texts;
}

std::string JsonDiagnostic(const Diagnostic& diagnostic) {
  const auto span = [](Span bytes) {
    return std::format(R"({{"begin":{},"end":{}}})", bytes.begin, bytes.end);
  };
  std::string fixes;
  for (const Fix& fix : diagnostic.fixes) {
    fixes += std::format(R"({}{{"span":{},"replacement":{}}})", fixes.empty() ? "" : ",",
                         span(fix.span), JsonString(fix.replacement));
  }
  return std::format(R"({{"code":{},"message":{},"detail":{},"hint":{},"span":{},"fixes":[{}]}})",
                     JsonString(ErrorCodeName(diagnostic.code)), JsonString(diagnostic.message),
                     JsonString(diagnostic.detail), JsonString(diagnostic.hint),
                     diagnostic.span.empty() ? "null" : span(diagnostic.span), fixes);
}

}  // namespace bowstring::shell
