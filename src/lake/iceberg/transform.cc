#include "lake/iceberg/transform.h"

#include <bit>
#include <cstring>
#include <map>

#include <re2/re2.h>

#include "lake/iceberg/values.h"
#include "types/calendar.h"

namespace bowstring::iceberg {
namespace {

using TransformKind = Transform::Kind;

// MurmurHash3 in its 32-bit x86 form, with a seed of 0.
uint32_t Murmur3(std::string_view bytes) {
  uint32_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    const size_t size = std::min(bytes.size() - at, sizeof(uint32_t));
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + at, size);
    hash ^= std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
    if (size == sizeof(uint32_t)) hash = (std::rotl(hash, 13) * 5) + 0xe6546b64;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}

bool BucketMayHold(int64_t bucket, int buckets, const ColumnConstraint& constraint) {
  const auto hashes_to_it = [&](std::string_view bytes) {
    return (Murmur3(bytes) & INT32_MAX) % buckets == bucket;
  };
  const auto is_in_it = [&](const Value& value) {
    const std::optional<Int128> number = value.AsInteger();
    if (!number) return hashes_to_it(value.text());
    if (IsDecimal(value.type())) {
      // pyiceberg gives -128, -32768 and so on a byte more than they need.
      const std::string bytes = EncodeUnscaled(*number);
      return hashes_to_it(bytes) || (bytes[0] == '\x80' && hashes_to_it('\xff' + bytes));
    }
    const auto word = static_cast<int64_t>(*number);
    return hashes_to_it({reinterpret_cast<const char*>(&word), sizeof(word)});
  };
  if (!constraint.one_of.empty()) return std::ranges::any_of(constraint.one_of, is_in_it);
  const auto &min = constraint.min, &max = constraint.max;
  return !min || !max || CompareValues(*min, *max) != 0 || is_in_it(*min);
}

bool TruncationMayHold(const Value& start, int width, const ColumnConstraint& constraint) {
  const std::optional<Int128> number = start.AsInteger();
  // Overlaps takes in every string that starts with the upper bound.
  if (!number) return constraint.Overlaps(start, start);
  // Writers wrap round where the least integers would be truncated to less still.
  if (*number % width != 0 || *number > kInt128Max - width) return true;
  return constraint.Overlaps(start, IntegerValue(*number + width - 1, start.type()));
}

// In microseconds since 1970, given the number of such periods since then.
Int128 StartOfPeriod(TransformKind kind, int64_t period) {
  constexpr int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
  if (kind == TransformKind::kHour) return Int128{period} * kMicrosPerHour;
  const int64_t months = kind == TransformKind::kYear ? period * 12 : period;
  return Int128{kind == TransformKind::kDay ? period : AddMonths(0, months)} * kMicrosPerDay;
}

bool PeriodMayHold(TransformKind kind, int64_t period, const LogicalType& type,
                   const ColumnConstraint& constraint) {
  if (!IsTimestamp(type) && type.id() != TypeId::kDate) return true;
  const auto value_at = [&](Int128 micros) {
    return IntegerValue(IsTimestamp(type) ? micros : FloorDivide(micros, kMicrosPerDay), type);
  };
  // Early writers rounded times before 1970 up, into the next period.
  const int64_t first = period <= 0 ? period - 1 : period;
  return constraint.Overlaps(value_at(StartOfPeriod(kind, first)),
                             value_at(StartOfPeriod(kind, period + 1) - 1));
}

}  // namespace

Transform Transform::Parse(std::string_view text) {
  using enum Kind;
  static const std::map<std::string, Kind> plain = {{"void", kVoid}, {"identity", kIdentity},
                                                    {"year", kYear}, {"month", kMonth},
                                                    {"day", kDay},   {"hour", kHour}};
  static const RE2 with_parameter(R"((bucket|truncate)\[(\d+)\])");
  const std::string lower = AsciiLower(text);
  if (const auto found = plain.find(lower); found != plain.end()) return {found->second};
  std::string name;
  int number = 0;
  if (!RE2::FullMatch(lower, with_parameter, &name, &number) || number == 0) return {};
  return {name == "bucket" ? kBucket : kTruncate, number};
}

bool Transform::MayYield(const AvroValue& partition, const LogicalType& type,
                         const ColumnConstraint& constraint) const {
  if (kind == Kind::kUnknown || kind == Kind::kVoid) return true;
  if (partition.is_null()) return constraint.keeps_nulls;
  if (kind == Kind::kIdentity) return constraint.Admits(DecodePartitionValue(partition, type));
  if (IsFloating(type) || type.id() == TypeId::kBoolean) return true;
  if (kind == Kind::kBucket) return BucketMayHold(partition.AsLong(), parameter, constraint);
  if (kind == Kind::kTruncate)
    return TruncationMayHold(DecodePartitionValue(partition, type), parameter, constraint);
  return PeriodMayHold(kind, partition.AsInt(), type, constraint);
}

}  // namespace bowstring::iceberg
