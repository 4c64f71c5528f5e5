// Reads [1, 2] as a list, {'a': 1} or (1) as a struct, and {a=1} as a map. A text is cut into the
// texts of its parts, and those of all rows are then cast together, so any depth takes no more
// code. What stands in double quotes is read as in JSON, so JSON arrays and objects are read too.
#include <algorithm>
#include <unordered_map>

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

// Whether a backslash at `at` stands before a quote or another backslash, and so escapes it.
bool IsEscape(std::string_view text, size_t at) {
  return text[at] == '\\' && at + 1 < text.size() &&
         (IsQuote(text[at + 1]) || text[at + 1] == '\\');
}

// Within `quote`s, a single quote is also escaped by doubling.
bool IsEscapeWithin(char quote, std::string_view text, size_t at) {
  return IsEscape(text, at) || (quote == '\'' && text.substr(at, 2) == "''");
}

// The position after the quote that closes the one at `open`.
size_t AfterQuoted(std::string_view text, size_t open) {
  for (size_t at = open + 1; at < text.size(); ++at) {
    if (IsEscapeWithin(text[open], text, at)) {
      ++at;
    } else if (text[at] == text[open]) {
      return at + 1;
    }
  }
  return kNowhere;
}

// The first `mark` outside quotes and brackets, or the text's size. kNowhere if one is left open.
size_t FindMark(std::string_view text, char mark) {
  constexpr std::string_view kOpeners = "[{(", kClosers = "]})";
  std::string awaited;
  // A quote within a word, as in O'Brien, is only a character.
  bool starts_part = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == mark && awaited.empty()) return at;
    if (starts_part && IsQuote(c)) {
      if ((at = AfterQuoted(text, at)) == kNowhere) return kNowhere;
      --at;
    } else if (const size_t kind = kOpeners.find(c); kind != kNowhere) {
      awaited += kClosers[kind];
    } else if (awaited.ends_with(c)) {
      awaited.pop_back();
    } else if (awaited.empty() && (c == ']' || c == '}')) {
      return kNowhere;
    }
    if (!Trim({&c, 1}).empty()) starts_part = std::string_view("[{(,:=").find(c) != kNowhere;
  }
  return awaited.empty() ? text.size() : kNowhere;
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
    if (comma == kNowhere) return std::nullopt;
    items.push_back(Trim(text.substr(0, comma)));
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
    if (at >= item.size()) return std::nullopt;
    Extend(&halves, std::array{Trim(item.substr(0, at)), Trim(item.substr(at + 1))});
  }
  return halves;
}

std::string Unquoted(std::string_view part) {
  if (part.empty()) return {};
  const char quote = IsQuote(part[0]) && AfterQuoted(part, 0) == part.size() ? part[0] : '\0';
  if (quote == '"' && part.find('\\') != kNowhere) {
    if (auto unescaped = JsonStringValue(part)) return std::move(*unescaped);
  }
  if (quote != '\0') part = part.substr(1, part.size() - 2);
  std::string text;
  for (size_t at = 0; at < part.size(); ++at) {
    // Outside quotes only a quote is escaped, so that a path keeps its backslashes.
    if (IsEscapeWithin(quote, part, at) && (quote != '\0' || IsQuote(part[at + 1]))) ++at;
    text += part[at];
  }
  return text;
}

// A part in brackets keeps its escapes for when it is cut up in turn.
std::string TextOfPart(std::string_view part, const LogicalType& type) {
  const bool is_json_string = type.id() == TypeId::kJson && part.starts_with('"');
  const bool is_nested = part.find_first_of("[{(") == 0;
  return is_json_string || is_nested ? std::string(part) : Unquoted(part);
}

Result<Vector> CastParts(const Parts& parts, const LogicalType& type, const Converter& convert) {
  ResultWriter<std::optional<std::string>> writer(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool is_null = AsciiEqualsIgnoreCase(parts[i], "null");
    std::optional<std::string> text;
    if (!is_null) text = TextOfPart(parts[i], type);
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

// Finds a struct's field by its spelling, or else in any case if that leaves only one.
class FieldFinder {
 public:
  explicit FieldFinder(const LogicalType& type) {
    for (int i = 0; i < type.num_fields(); ++i) {
      Note(&by_spelling_, type.field(i).name, i);
      Note(&by_folding_, FoldCase(type.field(i).name), i);
    }
  }

  std::optional<int> Find(const std::string& name) const {
    if (const auto found = by_spelling_.find(name); found != by_spelling_.end())
      return found->second;
    const auto found = by_folding_.find(FoldCase(name));
    return found != by_folding_.end() ? found->second : std::nullopt;
  }

 private:
  using Index = std::unordered_map<std::string, std::optional<int>>;

  static void Note(Index* index, const std::string& key, int field) {
    const auto [entry, is_new] = index->emplace(key, field);
    if (!is_new) entry->second.reset();
  }

  Index by_spelling_;
  Index by_folding_;
};

// The text of each field, in the type's order. One that is not named is NULL.
std::optional<Parts> FieldsOf(std::string_view text, const LogicalType& type,
                              const FieldFinder& finder) {
  if (std::optional<Parts> row = ItemsOf(text, "()")) {
    if (row->size() > type.fields().size()) return std::nullopt;
    row->resize(type.num_fields(), "NULL");
    return row;
  }
  const std::optional<Parts> halves = PairsOf(text, ':');
  if (!halves) return std::nullopt;
  Parts values(type.num_fields(), "NULL");
  std::vector<bool> is_given(values.size());
  for (size_t i = 0; i < halves->size(); i += 2) {
    const std::string name = Unquoted((*halves)[i]);
    const auto fields = type.fields();
    const bool is_in_place = i / 2 < fields.size() && fields[i / 2].name == name;
    const std::optional<int> field = is_in_place ? static_cast<int>(i / 2) : finder.Find(name);
    if (!field || is_given[*field]) return std::nullopt;
    is_given[*field] = true;
    values[*field] = (*halves)[i + 1];
  }
  return values;
}

// There is one converter for each of PartsOf(c.to).
Result<Vector> ReadNested(const Conversion& c, const std::vector<Converter>& converters,
                          const Vector& input) {
  const bool is_struct = c.to.id() == TypeId::kStruct;
  const FieldFinder finder(c.to);
  std::vector<Parts> columns(converters.size());
  Vector lists = Vector::Allocate(PhysicalType::kList, input.size());
  for (size_t row = 0; row < input.size(); ++row) {
    std::optional<Parts> parts;
    if (!input.IsNull(row)) {
      const std::string_view text = input.values<StringRef>()[row].view();
      parts = is_struct                   ? FieldsOf(text, c.to, finder)
              : c.to.id() == TypeId::kMap ? EntriesOf(text)
                                          : ItemsOf(text, "[]");
      if (parts && c.to.array_size() > 0 && parts->size() != c.to.array_size()) parts.reset();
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
