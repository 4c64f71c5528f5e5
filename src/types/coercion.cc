#include "types/coercion.h"

#include <algorithm>

#include "common/identifier.h"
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

// Fields pair up by name, in the first struct's order.
std::optional<LogicalType> CommonStruct(const LogicalType& a, const LogicalType& b) {
  const auto sources = MatchStructFields(b, a);
  if (!sources) return std::nullopt;
  std::vector<LogicalType::Field> fields;
  for (int i = 0; i < a.num_fields(); ++i) {
    const auto type = CommonSupertype(a.field(i).type, b.field((*sources)[i]).type);
    if (!type) return std::nullopt;
    fields.push_back({a.field(i).name, *type});
  }
  return LogicalType::Struct(std::move(fields));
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
  return element ? std::optional(a.WithElement(*element)) : std::nullopt;
}

std::optional<std::vector<int>> MatchStructFields(const LogicalType& from, const LogicalType& to) {
  const int count = to.num_fields();
  if (from.num_fields() != count) return std::nullopt;
  std::vector<int> sources;
  std::vector<bool> is_taken(count);
  for (int i = 0; i < count; ++i) {
    const std::string& name = to.field(i).name;
    const std::string& in_place = from.field(i).name;
    int source = name.empty() || in_place.empty() || name == in_place ? i : -1;
    for (int j = 0; j < count && source < 0; ++j) {
      if (from.field(j).name == name) source = j;
    }
    for (int j = 0; j < count && source < 0; ++j) {
      if (EqualsIgnoreCase(from.field(j).name, name)) source = j;
    }
    if (source < 0 || is_taken[source]) return std::nullopt;
    is_taken[source] = true;
    sources.push_back(source);
  }
  return sources;
}

}  // namespace bowstring
