#include "types/datetime.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "types/text_cursor.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

// DuckDB writes (BC) after the date, and PostgreSQL BC at the very end.
bool TakeBeforeChrist(std::string_view* rest) {
  constexpr std::string_view kAfterDate = " (BC)", kAtEnd = " BC";
  if (rest->starts_with(" (") &&
      AsciiEqualsIgnoreCase(rest->substr(0, kAfterDate.size()), kAfterDate)) {
    rest->remove_prefix(kAfterDate.size());
    return true;
  }
  if (!rest->ends_with(kAtEnd) && !rest->ends_with(" bc")) return false;
  rest->remove_suffix(kAtEnd.size());
  return true;
}

std::optional<int32_t> ParseDays(std::string_view text) {
  const auto parsed = ParseDateTime(text);
  return parsed ? IfFits<int32_t>(parsed->days) : std::nullopt;
}

std::optional<int64_t> ParseTimeTicks(std::string_view text, const TextContext& context) {
  const auto nanos = ParseTime(text);
  if (!nanos) return std::nullopt;
  return *nanos / (kNanosPerSecond / context.type.ticks_per_second());
}

std::string TimeText(int64_t ticks, const TextContext& context) {
  return ClockText(ticks, context.type.ticks_per_second());
}

std::optional<int64_t> ParseTimestamp(std::string_view text, const TextContext& context) {
  const auto parsed = ParseDateTime(text);
  if (!parsed) return std::nullopt;
  // Without a zone of its own, a timestamp is the time as written.
  const Clock clock{context.type.ticks_per_second(),
                    HasTimeZone(context.type) ? parsed->zone.value_or(context.zone) : TimeZone()};
  return IfFits<int64_t>(
      clock.ToInstant((Int128{parsed->days} * kSecondsPerDay * clock.ticks_per_second) +
                      (parsed->nanos / (kNanosPerSecond / clock.ticks_per_second))));
}

std::string TimestampText(int64_t ticks, const TextContext& context) {
  const auto& [type, zone] = context;
  const Clock clock{type.ticks_per_second(), HasTimeZone(type) ? zone : TimeZone()};
  const Int128 local = clock.ToLocal(ticks);
  const int64_t per_day = clock.ticks_per_second * kSecondsPerDay;
  std::string text = DateText(static_cast<int64_t>(FloorDivide(local, per_day))) + " " +
                     ClockText(FloorModulo(local, per_day), clock.ticks_per_second);
  if (!HasTimeZone(type)) return text;
  return text + OffsetText(static_cast<int64_t>(local - ticks) / clock.ticks_per_second);
}

std::string TimestampName(const LogicalType& type) {
  return HasTimeZone(type) ? "TIMESTAMPTZ" : "TIMESTAMP" + std::string(UnitSuffix(type.unit()));
}

}  // namespace

bool ReadZone(std::string_view rest, DateTime* time) {
  if (rest.empty()) return true;
  const auto zone = TimeZone::Find(Trim(rest));
  if (zone.ok()) time->zone = *zone;
  return zone.ok();
}

std::optional<DateTime> ParseDateTime(std::string_view text) {
  TextCursor cursor{Trim(text)};
  const int sign = cursor.Sign();
  const size_t before = cursor.text.size();
  const int64_t year = cursor.Number(1, 7);
  if (year < 0)
    return AsciiEqualsIgnoreCase(Trim(text), "epoch") ? std::optional(DateTime()) : std::nullopt;
  const size_t digits = before - cursor.text.size();
  const char next = cursor.text.empty() ? '-' : cursor.text[0];
  const char separator = next == '/' || next == ' ' || next == '\\' ? next : '-';
  const int64_t month = cursor.Take(separator) ? cursor.Number(1, 2) : -1;
  const int64_t day = cursor.Take(separator) ? cursor.Number(1, 2) : -1;
  const bool is_bc = !cursor.text.empty() && TakeBeforeChrist(&cursor.text);
  const CivilDate date{is_bc ? 1 - year : sign * year, static_cast<int>(month),
                       static_cast<int>(day)};
  // In 01/02/03, any of the numbers could be the year.
  const bool is_clear = is_bc ? sign > 0 && year > 0 : digits > 2 || sign < 0;
  if (!is_clear || !IsValid(date)) return std::nullopt;
  DateTime parsed{FromCivil(date)};
  if (cursor.text.empty()) return parsed;

  const bool has_time = !cursor.While([](char c) { return c == ' '; }).empty() || cursor.Take('T');
  const auto nanos = has_time ? cursor.ClockTime(24) : std::nullopt;
  if (!nanos || *nanos > Interval::kNanosPerDay) return std::nullopt;
  parsed.nanos = *nanos;
  return ReadZone(cursor.text, &parsed) ? std::optional(parsed) : std::nullopt;
}

std::optional<int64_t> ParseTime(std::string_view text) {
  TextCursor cursor{Trim(text)};
  if (const auto nanos = cursor.ClockTime(23))
    return cursor.text.empty() || ParseUtcOffset(Trim(cursor.text)) ? nanos : std::nullopt;
  // The time of a timestamp, but a date alone has none.
  const std::optional<DateTime> whole = ParseDateTime(text);
  if (!whole || text.find(':') == std::string_view::npos) return std::nullopt;
  return whole->nanos % Interval::kNanosPerDay;
}

std::string YearText(int64_t year) {
  return fmt::format("{}{:04}", year < 0 ? "-" : "", std::abs(year));
}

std::string DateText(int64_t days) {
  const CivilDate date = ToCivil(days);
  return fmt::format("{}-{:02}-{:02}", YearText(date.year), date.month, date.day);
}

std::string ClockText(uint64_t ticks, uint64_t per_second) {
  const uint64_t seconds = ticks / per_second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (ticks % per_second != 0) {
    text += fmt::format(".{:09}", ticks % per_second * (kNanosPerSecond / per_second));
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

std::string OffsetText(int64_t seconds) {
  const int64_t size = std::abs(seconds);
  std::string text = fmt::format("{}{:02}", seconds < 0 ? '-' : '+', size / 3600);
  if (size % 3600 != 0) text += fmt::format(":{:02}", size / 60 % 60);
  if (size % 60 != 0) text += fmt::format(":{:02}", size % 60);
  return text;
}

extern const TypeDefinition kDateType{
    .id = TypeId::kDate,
    .names = "DATE",
    .physical = PhysicalType::kInt32,
    .to_arrow = StoredAs<arrow::date32>,
    .text = TextFormOf<ParseDays, DateText>(),
};

extern const TypeDefinition kTimeType{
    .id = TypeId::kTime,
    .names = "TIME",
    .physical = PhysicalType::kInt64,
    .to_arrow = [](const LogicalType& type) { return arrow::time64(type.unit()); },
    .text = TextFormOf<ParseTimeTicks, TimeText>(),
};

extern const TypeDefinition kTimestampType{
    .id = TypeId::kTimestamp,
    .names = "TIMESTAMP DATETIME TIMESTAMP_NTZ",
    .spell = TimestampName,
    .physical = PhysicalType::kInt64,
    .to_arrow = [](const LogicalType& type) { return arrow::timestamp(type.unit(), type.zone()); },
    .text = TextFormOf<ParseTimestamp, TimestampText>(),
};

}  // namespace bowstring
