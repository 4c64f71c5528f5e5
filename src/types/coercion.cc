#include "types/coercion.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/collation.h"
#include "types/enum.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

LogicalType CommonInteger(const LogicalType& a, const LogicalType& b) {
  const size_t a_bytes = WidthOf(a.physical());
  const size_t b_bytes = WidthOf(b.physical());
  if (IsSignedInteger(a) == IsSignedInteger(b)) return a_bytes > b_bytes ? a : b;
  const size_t bytes =
      IsSignedInteger(a) ? std::max(a_bytes, 2 * b_bytes) : std::max(2 * a_bytes, b_bytes);
  if (bytes > 8) return LogicalType::Decimal(20, 0);
  if (bytes == 2) return LogicalType(TypeId::kSmallInt);
  return bytes == 4 ? LogicalType::Integer() : LogicalType::BigInt();
}

LogicalType CommonExactNumber(const LogicalType& a, const LogicalType& b) {
  if (IsWideDecimal(a) || IsWideDecimal(b)) return CommonDecimal(a, b);
  const int scale = std::max(a.scale(), b.scale());
  if (scale == 0 && (a.id() == TypeId::kHugeInt || b.id() == TypeId::kHugeInt))
    return LogicalType::HugeInt();
  if (IsInteger(a) && IsInteger(b)) return CommonInteger(a, b);
  return LogicalType::Decimal(CommonDecimal(a, b).precision(), scale);
}

// The one that has the other's labels, in the same order.
std::optional<LogicalType> CommonEnum(const LogicalType& a, const LogicalType& b) {
  if (a.labels().Includes(b.labels())) return a;
  return b.labels().Includes(a.labels()) ? b : LogicalType::Varchar();
}

LogicalType SupertypeOf(const LogicalType& type) {
  const std::optional<TypeId> supertype = DefinitionOf(type.id()).supertype;
  return supertype ? LogicalType(*supertype) : type;
}

// The first struct's fields, and then those that only the second has.
std::optional<LogicalType> CommonStruct(const LogicalType& a, const LogicalType& b) {
  const auto places = MatchStructFields(a, b);
  if (!places) return std::nullopt;
  std::vector<LogicalType::Field> fields(a.fields().begin(), a.fields().end());
  for (int i = 0; i < b.num_fields(); ++i) {
    if ((*places)[i] < 0) {
      fields.push_back(b.field(i));
      continue;
    }
    LogicalType::Field& field = fields[(*places)[i]];
    const auto type = CommonSupertype(field.type, b.field(i).type);
    if (!type) return std::nullopt;
    field = {field.name.empty() ? b.field(i).name : field.name, *type};
  }
  return LogicalType::Struct(std::move(fields));
}

// Pairs the fields that have no partner yet, by a key of their names. False if there is a choice.
bool PairFields(const LogicalType& from, const LogicalType& to,
                std::string (*key_of)(std::string_view), std::vector<int>* sources) {
  constexpr int kAmbiguous = -1;
  if (std::ranges::count(*sources, -1) == 0) return true;
  std::vector<bool> is_taken(from.num_fields());
  for (const int source : *sources) {
    if (source >= 0) is_taken[source] = true;
  }
  std::unordered_map<std::string, int> unpaired;
  for (int i = 0; i < from.num_fields(); ++i) {
    if (is_taken[i]) continue;
    const auto [entry, is_new] = unpaired.emplace(key_of(from.field(i).name), i);
    if (!is_new) entry->second = kAmbiguous;
  }
  for (int i = 0; i < to.num_fields(); ++i) {
    const auto found = (*sources)[i] < 0 ? unpaired.find(key_of(to.field(i).name)) : unpaired.end();
    if (found == unpaired.end()) continue;
    if (found->second == kAmbiguous) return false;
    (*sources)[i] = std::exchange(found->second, kAmbiguous);
  }
  return true;
}

}  // namespace

LogicalType CommonDecimal(const LogicalType& a, const LogicalType& b) {
  const int scale = std::max(a.scale(), b.scale());
  return LogicalType::AnyDecimal(
      std::max(a.precision() - a.scale(), b.precision() - b.scale()) + scale, scale);
}

std::optional<LogicalType> CommonSupertype(const LogicalType& a, const LogicalType& b) {
  if (IsNull(b) || a == b) return a;
  if (IsNull(a)) return b;
  if (IsExactNumber(a) && IsExactNumber(b)) return CommonExactNumber(a, b);
  if (IsNumeric(a) && IsNumeric(b)) return LogicalType::Double();
  if (IsTimestamp(a) && b.id() == TypeId::kDate) return a;
  if (IsTimestamp(b) && a.id() == TypeId::kDate) return b;
  if (IsCollated(a) || IsCollated(b)) {
    const bool takes_it = IsTextual(a) && IsTextual(b) && a.id() != b.id();
    return takes_it ? std::optional(IsCollated(a) ? a : b) : std::nullopt;
  }
  if (a.id() != b.id())
    return SupertypeOf(a) == SupertypeOf(b) ? std::optional(SupertypeOf(a)) : std::nullopt;
  if (a.id() == TypeId::kEnum) return CommonEnum(a, b);
  const TimeUnit finer = std::max(a.unit(), b.unit());
  if (IsTimestamp(a)) return LogicalType::Timestamp(finer, HasTimeZone(a) ? a.zone() : b.zone());
  if (a.id() == TypeId::kTime) return LogicalType::Time(finer);
  if (IsDuration(a)) return LogicalType::Duration(finer);
  if (a.id() == TypeId::kStruct) return CommonStruct(a, b);
  if (a.physical() != PhysicalType::kList) return std::nullopt;
  const auto element = CommonSupertype(a.element(), b.element());
  if (!element) return std::nullopt;
  const bool keeps_size = a.id() == TypeId::kList && a.array_size() == b.array_size();
  return keeps_size ? LogicalType::Array(*element, a.array_size()) : a.WithElement(*element);
}

LogicalType WithoutArraySizes(const LogicalType& type) {
  if (type.physical() == PhysicalType::kList)
    return type.WithElement(WithoutArraySizes(type.element()));
  if (type.id() != TypeId::kStruct) return type;
  return LogicalType::Struct(Map(type.fields(), [](const LogicalType::Field& field) {
    return LogicalType::Field{field.name, WithoutArraySizes(field.type)};
  }));
}

std::optional<std::vector<int>> MatchStructFields(const LogicalType& from, const LogicalType& to) {
  std::vector<int> sources(to.num_fields(), -1);
  if (from.num_fields() == to.num_fields()) {
    for (int i = 0; i < to.num_fields(); ++i) {
      const std::string &name = to.field(i).name, &in_place = from.field(i).name;
      if (name.empty() || in_place.empty() || name == in_place) sources[i] = i;
    }
  } else if (IsUnnamedStruct(from) || IsUnnamedStruct(to)) {
    return std::nullopt;
  }
  const auto as_spelled = [](std::string_view name) { return std::string(name); };
  if (!PairFields(from, to, as_spelled, &sources) || !PairFields(from, to, FoldCase, &sources))
    return std::nullopt;
  return sources;
}

}  // namespace bowstring
