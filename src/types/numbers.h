// Reading values from text. Spaces round a value are ignored; anything else left over is a failure.
#pragma once

#include <optional>
#include <string_view>

#include "types/calendar.h"

namespace bowstring {

std::optional<bool> ParseBoolean(std::string_view text);
std::optional<Int128> ParseInteger(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// The unscaled digits, rounded half away from zero.
std::optional<Int128> ParseDecimal(std::string_view text, int scale);
// The smallest decimal type that holds the number exactly, or null.
TypePtr DecimalTypeOf(std::string_view text);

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
// 1 year 2 months, 1.5 hours, 3 days 04:05:06, 2 days ago.
std::optional<Interval> ParseInterval(std::string_view text);

// One of a unit such as "day" or "hours".
std::optional<Interval> IntervalUnit(std::string_view name);

}  // namespace bowstring
