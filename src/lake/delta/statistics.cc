// Writers round what they record: timestamps to milliseconds, decimals to doubles, and strings to a
// prefix. Most leave NaN out. So each bound that is read is first moved outwards by as much as that
// may have cost.
#include "lake/delta/statistics.h"

#include <cmath>

#include <simdjson.h>

#include "common/collections.h"
#include "common/json_text.h"
#include "functions/cast.h"
#include "lake/delta/schema.h"
#include "tables/zone_map.h"
#include "types/calendar.h"
#include "vector/take.h"

namespace bowstring::delta {
namespace {

using Element = simdjson::simdjson_result<simdjson::dom::element>;

// Valid until the thread's next call.
Element ParseStatistics(const std::string& text) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(text);
}

// `direction` is -1 for the least value and 1 for the greatest.
std::optional<Value> NumberBound(Element given, const LogicalType& type, int direction) {
  if (int64_t whole = 0; IsInteger(type)) {
    if (given.get(whole) != simdjson::SUCCESS) return std::nullopt;
    const Result<Value> cast = CastValue(Value::Int64(whole), type, {});
    return cast.ok() ? std::optional(*cast) : std::nullopt;
  }
  double number = 0;
  if (given.get(number) != simdjson::SUCCESS) return std::nullopt;
  if (IsFloating(type)) {
    // The column may have been a REAL.
    number += direction * ((std::abs(number) * 1e-6) + 1e-37);
    if (type.id() == TypeId::kDouble) return Value::Double(number);
    if (std::abs(number) > std::numeric_limits<float>::max()) return std::nullopt;
    return Value::Of(type, static_cast<float>(number));
  }
  number *= std::pow(10.0, type.scale());
  number += direction * ((std::abs(number) * 1e-12) + 1);
  if (std::abs(number) >= std::pow(10.0, type.precision()) * 0.999) return std::nullopt;
  return Value::FromInteger(type, static_cast<Int128>(number));
}

// A prefix counts as above all that start with it. Spark ends one with a high character, which is
// not always high enough.
std::string_view WithoutTieBreaker(std::string_view text) {
  for (const std::string_view high : {"\x7F", "\uFFFD", "\U0010FFFF"}) {
    if (text.ends_with(high)) return text.substr(0, text.size() - high.size());
  }
  return text;
}

std::optional<Value> BoundOf(Element given, const LogicalType& type, int direction) {
  if (IsNumeric(type)) return NumberBound(given, type, direction);
  if (bool flag = false; type.id() == TypeId::kBoolean && given.get(flag) == simdjson::SUCCESS)
    return Value::Boolean(flag);
  std::string_view text;
  if (given.get(text) != simdjson::SUCCESS) return std::nullopt;
  if (IsText(type)) return Value::String(direction > 0 ? WithoutTieBreaker(text) : text);
  if (!IsTimestamp(type) && type.id() != TypeId::kDate) return std::nullopt;
  const LogicalType read = HasTimeZone(type) ? LogicalType::Timestamp(type.unit(), "UTC") : type;
  const Result<Value> time = CastValue(Value::String(text), read, {});
  if (!time.ok() || !IsoText(*time)) return std::nullopt;
  return Value::FromInteger(type, *time->AsInteger() + (IsTimestamp(type) ? direction * 1000 : 0));
}

// A short text that is no nearer to the middle than `text`.
std::string ShortBound(std::string_view text, int direction) {
  constexpr std::string_view kHighest = "\U0010FFFF";
  size_t end = 64;
  if (text.size() <= end) return std::string(text);
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  while (direction > 0 && text.substr(end).starts_with(kHighest)) end += kHighest.size();
  return Concat(text.substr(0, end), direction > 0 ? kHighest : "");
}

// In JSON. Empty if it cannot be stated.
std::string BoundText(const Value& value, int direction) {
  const LogicalType& type = value.type();
  if (IsText(type)) return JsonString(ShortBound(value.text(), direction));
  if (IsFloating(type)) {
    const double number = type.id() == TypeId::kReal ? value.As<float>() : value.As<double>();
    return std::isfinite(number) ? Json(number).dump() : "";
  }
  if (!IsTimestamp(type) && type.id() != TypeId::kDate) return ValueText(value);
  const std::optional<std::string> text = IsoText(value);
  return text ? JsonString(*text) : "";
}

}  // namespace

std::optional<size_t> RecordedRows(const std::string& statistics) {
  int64_t rows = 0;
  if (ParseStatistics(statistics)["numRecords"].get(rows) != simdjson::SUCCESS || rows < 0)
    return std::nullopt;
  return rows;
}

bool MayHold(const std::string& statistics, const LakeField& column, const ColumnPath& path,
             const ColumnConstraint& constraint) {
  const Element all = ParseStatistics(statistics);
  const LakeField* field = nullptr;
  const auto find = [&](const char* kind) {
    field = &column;
    Element at = all[kind][PhysicalName(*field)];
    for (const int position : path.fields) {
      field = &field->children[position];
      at = at[PhysicalName(*field)];
    }
    return at;
  };
  int64_t nulls = 0, rows = 0;
  const bool counts_nulls = find("nullCount").get(nulls) == simdjson::SUCCESS;
  if (!field->children.empty()) return true;
  // Not every writer counts the NULLs of a struct among those of its fields.
  const bool lacks_nulls = counts_nulls && nulls == 0 && path.fields.empty();
  if (constraint.keeps_nulls && !lacks_nulls) return true;
  const LogicalType& type = field->type;
  const std::optional<Value> least = BoundOf(find("minValues"), type, -1);
  if (!least && counts_nulls && all["numRecords"].get(rows) == simdjson::SUCCESS && nulls == rows)
    return false;
  if (IsFloating(type) && AdmitsNan(constraint)) return true;
  return constraint.Overlaps(least, BoundOf(find("maxValues"), type, 1));
}

std::optional<std::string> IsoText(const Value& value) {
  constexpr Int128 kFirstDay = -719'162, kEndDay = 2'932'897;
  const LogicalType& type = value.type();
  const Int128 count = *value.AsInteger(), day = IsTimestamp(type) ? kMicrosPerDay : 1;
  if (count < kFirstDay * day || count >= kEndDay * day) return std::nullopt;
  if (!IsTimestamp(type)) return ValueText(value);
  std::string text = ValueText(Value::FromInteger(LogicalType::Timestamp(), count));
  text[text.find(' ')] = 'T';
  return HasTimeZone(type) ? text + "Z" : text;
}

StatisticsBuilder::StatisticsBuilder(const LakeFields& columns, size_t most)
    : columns_(columns), room_(most) {
  for (int i = 0; i < std::ssize(columns); ++i) AddLeaves(columns[i], {i});
}

void StatisticsBuilder::AddLeaves(const LakeField& field, ColumnPath path) {
  if (room_ == 0) return;
  if (field.type.id() != TypeId::kStruct) {
    if (field.children.empty()) --room_;
    leaves_.emplace(&field, Leaf{std::move(path)});
    return;
  }
  path.fields.push_back(0);
  for (const LakeField& child : field.children) {
    AddLeaves(child, path);
    ++path.fields.back();
  }
}

void StatisticsBuilder::Add(const Batch& rows) {
  rows_ += rows.size;
  for (auto& [field, leaf] : leaves_) {
    const Vector values = Flatten(leaf.path.Extract(rows.columns[leaf.path.column]));
    if (const uint8_t* valid = values.validity())
      leaf.nulls += std::count(valid, valid + rows.size, 0);
    if (!field->children.empty() || field->type.id() == TypeId::kBlob) continue;
    const ColumnBounds bounds = BoundsOfValues(values);
    if (!bounds.has_values) continue;
    const Value least = bounds.Least(field->type), most = bounds.Most(field->type);
    if (!leaf.min || CompareValues(least, *leaf.min) < 0) leaf.min = least;
    if (!leaf.max || CompareValues(most, *leaf.max) > 0) leaf.max = most;
  }
}

// As text, so that a decimal keeps all of its digits.
std::string StatisticsBuilder::ObjectOf(const LakeFields& fields, const LeafWriter& write) const {
  std::vector<std::string> members;
  for (const LakeField& field : fields) {
    const auto leaf = leaves_.find(&field);
    const std::string value =
        leaf != leaves_.end() ? write(leaf->second) : ObjectOf(field.children, write);
    if (!value.empty()) members.push_back(JsonString(PhysicalName(field)) + ":" + value);
  }
  return members.empty() ? "" : "{" + JoinTexts(members, ",") + "}";
}

std::string StatisticsBuilder::ToJson() const {
  bool has_all_bounds = true;
  const auto bounds = [&](int direction) {
    return ObjectOf(columns_, [&](const Leaf& leaf) {
      const std::optional<Value>& bound = direction < 0 ? leaf.min : leaf.max;
      std::string text = bound ? BoundText(*bound, direction) : "";
      has_all_bounds &= !bound || !text.empty();
      return text;
    });
  };
  const std::string least = bounds(-1), most = bounds(1);
  const std::string nulls = ObjectOf(columns_, [](const Leaf& leaf) { return Concat(leaf.nulls); });
  // Where a file has some bounds, deltalake takes a column without any to have no values.
  return Concat(
      "{\"numRecords\":", rows_,
      has_all_bounds && !least.empty() ? ",\"minValues\":" + least + ",\"maxValues\":" + most : "",
      ",\"nullCount\":", nulls, "}");
}

}  // namespace bowstring::delta
