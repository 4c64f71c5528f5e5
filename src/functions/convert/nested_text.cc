// Reads [1, 2], {'a': 1} and {a=1} as a list, a struct and a map. A text is cut into the texts of
// its parts, and those of all rows are then cast together, so any depth takes no more code.
// What stands in double quotes is read as in JSON, so JSON arrays and objects are read too.
#include <algorithm>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/convert/conversion.h"
#include "functions/map_keys.h"
#include "functions/vectorize.h"
#include "types/json.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Parts = std::vector<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

bool IsQuote(char c) { return c == '\'' || c == '"'; }

// The position after the quote that closes the one at `open`. A single quote is escaped by
// doubling, and a double quote by a backslash.
size_t AfterQuoted(std::string_view text, size_t open) {
  const char quote = text[open];
  for (size_t at = open + 1; at < text.size(); ++at) {
    const bool is_escape = quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''";
    if (is_escape) {
      ++at;
    } else if (text[at] == quote) {
      return at + 1;
    }
  }
  return kNowhere;
}

// The first `mark` outside quotes and brackets, or the text's size. kNowhere if one is left open.
size_t FindMark(std::string_view text, char mark) {
  int depth = 0;
  // A quote within a word, as in O'Brien, is only a character.
  bool starts_part = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == mark && depth == 0) return at;
    if (starts_part && IsQuote(c)) {
      if ((at = AfterQuoted(text, at)) == kNowhere) return kNowhere;
      --at;
    }
    depth += c == '[' || c == '{' ? 1 : 0;
    if ((c == ']' || c == '}') && --depth < 0) return kNowhere;
    if (!Trim({&c, 1}).empty()) starts_part = std::string_view("[{,:=").find(c) != kNowhere;
  }
  return depth == 0 ? text.size() : kNowhere;
}

// What stands between the commas in `brackets`, without spaces round it.
std::optional<Parts> ItemsOf(std::string_view text, std::string_view brackets) {
  text = Trim(text);
  if (text.size() < 2 || text.front() != brackets[0] || text.back() != brackets[1])
    return std::nullopt;
  text = Trim(text.substr(1, text.size() - 2));
  Parts items;
  for (bool goes_on = !text.empty(); goes_on;) {
    const size_t comma = FindMark(text, ',');
    if (comma == kNowhere || items.emplace_back(Trim(text.substr(0, comma))).empty())
      return std::nullopt;
    goes_on = comma < text.size();
    text.remove_prefix(std::min(comma + 1, text.size()));
    CheckGrowth(items, 1);
    CountStep(comma);
  }
  return items;
}

// A key and a value for each item.
std::optional<Parts> PairsOf(std::string_view text, char mark) {
  const std::optional<Parts> items = ItemsOf(text, "{}");
  if (!items) return std::nullopt;
  Parts halves;
  for (const std::string_view item : *items) {
    const size_t at = FindMark(item, mark);
    if (at == 0 || at >= item.size() - 1) return std::nullopt;
    Extend(&halves, std::array{Trim(item.substr(0, at)), Trim(item.substr(at + 1))});
  }
  return halves;
}

std::string Unquoted(std::string_view part) {
  if (!IsQuote(part[0]) || AfterQuoted(part, 0) != part.size()) return std::string(part);
  if (part[0] == '"') {
    auto unescaped = part.find('\\') != kNowhere ? JsonStringValue(part) : std::nullopt;
    return unescaped ? std::move(*unescaped) : std::string(part.substr(1, part.size() - 2));
  }
  std::string text;
  for (size_t at = 1; at + 1 < part.size(); at += part[at] == part[0] ? 2 : 1) text += part[at];
  return text;
}

Result<Vector> CastParts(const Parts& parts, const LogicalType& type, const Converter& convert) {
  ResultWriter<std::optional<std::string>> writer(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool is_null = AsciiEqualsIgnoreCase(parts[i], "null");
    const bool is_json_string = type.id() == TypeId::kJson && parts[i][0] == '"';
    std::optional<std::string> text;
    if (!is_null) text = is_json_string ? std::string(parts[i]) : Unquoted(parts[i]);
    writer.Write(i, text);
  }
  ASSIGN_OR_RETURN(const Vector texts, writer.Finish({}));
  return convert(texts).Map(Flatten);
}

std::optional<Parts> EntriesOf(std::string_view text) {
  const std::optional<Parts> printed = PairsOf(text, '=');
  return printed ? printed : PairsOf(text, ':');
}

// The type whose fields are a list's element, a map's key and value, or a struct's fields.
LogicalType PartsOf(const LogicalType& type) {
  return type.id() == TypeId::kMap ? type.element() : type;
}

// The text of each field, in the type's order. One that is not named is NULL.
std::optional<Parts> FieldsOf(std::string_view text, const LogicalType& type) {
  const std::optional<Parts> halves = PairsOf(text, ':');
  if (!halves) return std::nullopt;
  Parts values(type.num_fields());
  for (size_t i = 0; i < halves->size(); i += 2) {
    const std::string name = Unquoted((*halves)[i]);
    const auto fields = type.fields();
    const bool is_in_place = i / 2 < fields.size() && fields[i / 2].name == name;
    auto field = is_in_place ? fields.begin() + static_cast<ptrdiff_t>(i / 2)
                             : std::ranges::find(fields, name, &LogicalType::Field::name);
    if (field == fields.end())
      field = std::ranges::find_if(fields, [&](auto& f) { return EqualsIgnoreCase(f.name, name); });
    if (field == fields.end() || !values[field - fields.begin()].empty()) return std::nullopt;
    values[field - fields.begin()] = (*halves)[i + 1];
  }
  std::ranges::replace(values, std::string_view(), std::string_view("NULL"));
  return values;
}

// There is one converter for each of PartsOf(c.to).
Result<Vector> ReadNested(const Conversion& c, const std::vector<Converter>& converters,
                          const Vector& input) {
  const bool is_struct = c.to.id() == TypeId::kStruct;
  std::vector<Parts> columns(converters.size());
  Vector lists = Vector::Allocate(PhysicalType::kList, input.size());
  for (size_t row = 0; row < input.size(); ++row) {
    std::optional<Parts> parts;
    if (!input.IsNull(row)) {
      const std::string_view text = input.values<StringRef>()[row].view();
      parts = is_struct                   ? FieldsOf(text, c.to)
              : c.to.id() == TypeId::kMap ? EntriesOf(text)
                                          : ItemsOf(text, "[]");
      if (!parts && c.mode == CastMode::kStrict) return c.Refuse(input, row);
    }
    if (!parts) {
      lists.SetNull(row);
      parts = Parts(is_struct ? columns.size() : 0, "NULL");
    }
    lists.mutable_values<ListRef>()[row] = {static_cast<uint32_t>(columns[0].size()),
                                            static_cast<uint32_t>(parts->size() / columns.size())};
    CheckElementCount(columns[0].size() + parts->size());
    CheckGrowth(columns[0], parts->size());
    for (size_t i = 0; i < parts->size(); ++i) columns[i % columns.size()].push_back((*parts)[i]);
  }
  const LogicalType parts = PartsOf(c.to);
  std::vector<Vector> values(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    ASSIGN_OR_RETURN(values[i], CastParts(columns[i], parts.fields()[i].type, converters[i]));
  }
  if (c.to.id() == TypeId::kList) return Vector::List(std::move(lists), std::move(values[0]));
  Vector structs = Vector::Struct(std::move(values), columns[0].size());
  if (!is_struct)
    return WithCheckedKeys(Vector::List(std::move(lists), std::move(structs)), c.to, c.mode);
  structs.AddNullsOf(lists);
  return structs;
}

}  // namespace

Result<Converter> NestedTextConverter(const Conversion& c, const BindContext& context) {
  const LogicalType parts = PartsOf(c.to);
  ASSIGN_OR_RETURN(const auto converters,
                   TryMap(parts.fields(), [&](const LogicalType::Field& part) {
                     return MakeConverter({c.from, part.type, c.mode}, context);
                   }));
  return Converter(
      [c, converters](const Vector& input) { return ReadNested(c, converters, input); });
}

}  // namespace bowstring
