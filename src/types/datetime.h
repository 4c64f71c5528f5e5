// Dates, times and timestamps as text. Spaces round a value are ignored.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace bowstring {

struct DateTime {
  int64_t days = 0;
  int64_t nanos = 0;  // Since midnight.
  std::optional<TimeZone> zone;
};

// Whether what follows a time is nothing, or else an offset or a zone's name, which `time` gets.
bool ReadZone(std::string_view rest, DateTime* time);
// 2020-01-31, optionally with a time after a space or T, and then an offset or a zone's name.
std::optional<DateTime> ParseDateTime(std::string_view text);
// 13:45 or 13:45:07.25, as nanoseconds since midnight.
std::optional<int64_t> ParseTime(std::string_view text);
// 0099 or -0044, and 2024-01-31 for a day since 1970.
std::string YearText(int64_t year);
std::string DateText(int64_t days);
// 13:45:07.25. The hours may be any number.
std::string ClockText(uint64_t ticks, uint64_t per_second);
// +01 or -03:30.
std::string OffsetText(int64_t seconds);

// What follows the name of a type in this unit, as in TIMESTAMP_MS. Microseconds need nothing.
constexpr std::string_view UnitSuffix(TimeUnit unit) {
  return std::array{"_S", "_MS", "", "_NS"}[unit];
}

}  // namespace bowstring
