#include "formats/json/structure.h"

#include <arrow/type.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "formats/file_set.h"

namespace bowstring {
namespace {

// An object with more is a map from data to data, not a record.
constexpr size_t kMostNestedFields = 1000;

}  // namespace

bool SpellsNonFinite(std::string_view text) {
  return text == "NaN" || text == "Infinity" || text == "-Infinity";
}

void JsonStructure::Observe(JsonValue value, const TimeFormats& formats, int depth) {
  const std::string_view token = TokenOf(value);
  const JsonKind kind = KindOf(token);
  if (kind == JsonKind::kNull) return;
  if (depth > kDeepestFileType && (kind == JsonKind::kList || kind == JsonKind::kObject))
    throw JsonFault{FileTypeTooDeep().message(), ErrorCode::kLimitExceeded};
  kinds_ |= 1U << static_cast<int>(kind);
  if (kind == JsonKind::kNumber) {
    numbers_.Observe(token, {});
  } else if (kind == JsonKind::kString) {
    const std::string_view text = value.get_string();
    strings_are_numbers_ &= SpellsNonFinite(text);
    if (has_plain_string_) return;
    // Only a date that needs no convention is taken for one.
    Vector ignored;
    strings_.Observe(text, formats);
    const ValueParser parser{strings_.Best(false).kind};
    has_plain_string_ =
        text.empty() || !parser.is_dated() || parser.Parse({&text, 1}, formats, &ignored) == 0;
  } else if (kind == JsonKind::kList) {
    element_.resize(1);
    for (const JsonValue& item : value.get_array()) element_[0].Observe(item, formats, depth + 1);
  } else if (kind == JsonKind::kObject) {
    ObserveFields(value.get_object(), formats, depth);
  }
}

void JsonStructure::ObserveFields(JsonObject object, const TimeFormats& formats, int depth) {
  std::vector<size_t> seen;
  for (simdjson::ondemand::field field : object) {
    if (depth > 0 && names_.size() > kMostNestedFields) continue;
    const size_t position = seen.emplace_back(PositionOf(field.unescaped_key()));
    if (position >= kMostFileColumns)
      throw JsonFault{TooManyFileColumns().message(), ErrorCode::kLimitExceeded};
    fields_[position].Observe(field.value(), formats, depth + 1);
  }
  std::ranges::sort(seen);
  if (const auto twice = std::ranges::adjacent_find(seen); twice != seen.end())
    throw JsonFault{"an object has the key " + Quoted(names_[*twice]) + " twice"};
}

size_t JsonStructure::PositionOf(std::string_view name) {
  const auto [entry, is_new] = positions_.try_emplace(std::string(name), names_.size());
  if (is_new) {
    names_.emplace_back(name);
    fields_.emplace_back();
  }
  return entry->second;
}

void JsonStructure::Merge(const JsonStructure& other) {
  kinds_ |= other.kinds_;
  numbers_.Merge(other.numbers_);
  strings_.Merge(other.strings_);
  strings_are_numbers_ &= other.strings_are_numbers_;
  has_plain_string_ |= other.has_plain_string_;
  if (!other.element_.empty()) {
    element_.resize(1);
    element_[0].Merge(other.element_[0]);
  }
  for (size_t i = 0; i < other.names_.size() && names_.size() <= kMostNestedFields; ++i) {
    const size_t position = PositionOf(other.names_[i]);
    fields_[position].Merge(other.fields_[i]);
  }
}

std::vector<size_t> JsonStructure::MergeFile(const JsonStructure& records) {
  UnionByName columns;
  columns.Add(names_);
  std::vector<size_t> positions = columns.Add(records.names_);
  for (size_t i = names_.size(); i < columns.names().size(); ++i) PositionOf(columns.names()[i]);
  for (size_t i = 0; i < positions.size(); ++i) fields_[positions[i]].Merge(records.fields_[i]);
  return positions;
}

const JsonStructure* JsonStructure::child(size_t i) const {
  const std::vector<JsonStructure>& children = Has(JsonKind::kList) ? element_ : fields_;
  return i < children.size() ? &children[i] : nullptr;
}

arrow::FieldVector JsonStructure::Fields() const {
  arrow::FieldVector fields;
  for (size_t i = 0; i < names_.size(); ++i)
    fields.push_back(arrow::field(names_[i], fields_[i].Type().ToArrow()));
  return fields;
}

LogicalType JsonStructure::Type() const {
  using enum JsonKind;
  const int kinds = std::popcount(kinds_);
  const ValueParser number = numbers_.Best(false);
  if (kinds == 2 && Has(kString) && strings_are_numbers_ && number.is_number())
    return LogicalType::Double();
  if (kinds != 1) return LogicalType::Varchar();
  if (Has(kBoolean)) return LogicalType::Boolean();
  if (Has(kNumber)) return number.type();
  if (Has(kList)) return LogicalType::List(element_[0].Type());
  if (Has(kString)) return has_plain_string_ ? LogicalType::Varchar() : strings_.Best(false).type();
  const bool is_record = !names_.empty() && names_.size() <= kMostNestedFields;
  return is_record ? LogicalType::Of(arrow::struct_(Fields())) : LogicalType::Varchar();
}

}  // namespace bowstring
