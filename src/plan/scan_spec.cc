#include "plan/scan_spec.h"

#include <algorithm>

#include "common/collections.h"
#include "vector/take.h"

namespace bowstring {

UsedParts UsedParts::Only(int position, UsedParts part) {
  part.position = position;
  UsedParts whole = Shape();
  whole.parts.push_back(std::move(part));
  return whole;
}

const UsedParts* UsedParts::Find(int part) const {
  if (is_whole) return this;
  const auto found = std::ranges::lower_bound(parts, part, {}, &UsedParts::position);
  return found != parts.end() && found->position == part ? &*found : nullptr;
}

void UsedParts::Add(const UsedParts& other) {
  is_whole |= other.is_whole;
  if (is_whole) return parts.clear();
  for (const UsedParts& part : other.parts) {
    const auto own = std::ranges::lower_bound(parts, part.position, {}, &UsedParts::position);
    if (own != parts.end() && own->position == part.position) {
      own->Add(part);
    } else {
      parts.insert(own, part);
    }
  }
}

bool UsedParts::operator==(const UsedParts& other) const = default;

LogicalType ColumnPath::TypeIn(const LogicalType& whole) const {
  const LogicalType* type = &whole;
  for (const int field : fields) type = &type->field(field).type;
  return *type;
}

Vector ColumnPath::Extract(Vector whole) const {
  for (const int field : fields) whole = FieldOf(whole, field);
  return whole;
}

Value ColumnPath::Extract(const Value& whole) const {
  if (fields.empty()) return whole;
  return Value::FromRow(TypeIn(whole.type()), Extract(whole.vector()), 0);
}

bool ColumnConstraint::Admits(const Value& value) const {
  if (value.is_null()) return keeps_nulls;
  const auto is_it = [&](const Value& other) { return CompareValues(value, other) == 0; };
  return (!min || CompareValues(value, *min) >= 0) && (!max || CompareValues(value, *max) <= 0) &&
         (one_of.empty() || std::ranges::any_of(one_of, is_it));
}

bool ColumnConstraint::Overlaps(const std::optional<Value>& least,
                                const std::optional<Value>& most) const {
  const auto is_above = [&](const Value& value) {
    const bool is_bytes = value.vector().type() == PhysicalType::kString;
    return CompareValues(value, *most) > 0 && !(is_bytes && value.text().starts_with(most->text()));
  };
  const auto overlaps = [&](const std::optional<Value>& low, const std::optional<Value>& high) {
    return !(low && most && is_above(*low)) && !(high && least && CompareValues(*high, *least) < 0);
  };
  const auto is_within = [&](const Value& value) { return overlaps(value, value); };
  return overlaps(min, max) && (one_of.empty() || std::ranges::any_of(one_of, is_within));
}

std::vector<ColumnPath> WholeColumns(std::span<const int> columns) {
  return Map(columns, [](int column) { return ColumnPath{column}; });
}

RowSpan RowSpan::Within(size_t first, size_t count) const {
  const auto place = [&](size_t row) { return std::min(std::max(row, first) - first, count); };
  return {place(begin), place(end)};
}

std::vector<int> ScanSpec::ColumnIndices() const {
  return Map(columns, std::mem_fn(&ColumnPath::column));
}

std::vector<ColumnConstraint> ScanSpec::CurrentFilters() const {
  std::vector<ColumnConstraint> all = filters;
  for (const RuntimeConstraint& filter : runtime_filters) {
    if (auto known = filter.current()) all.emplace_back(std::move(*known)).column = filter.column;
  }
  return all;
}

void ScanSpec::InheritHints(const ScanSpec& outer,
                            std::span<const std::optional<size_t>> positions) {
  for (const ColumnConstraint& filter : outer.filters) {
    if (const auto own = positions[filter.column]) filters.emplace_back(filter).column = *own;
  }
  for (const RuntimeConstraint& filter : outer.runtime_filters) {
    if (const auto own = positions[filter.column])
      runtime_filters.push_back({*own, filter.current});
  }
  limit = outer.limit;
}

}  // namespace bowstring
