// Reading times in the formats of C's strptime, with %g, %f or %n for a fraction of a second.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "types/datetime.h"

namespace bowstring {

inline constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
inline constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});

// Two digits are a year from 1969 to 2068, as in POSIX.
inline int64_t FullYear(int64_t year) { return year + (year < 69 ? 2000 : 1900); }

// The directives that one such as %T stands for. Empty for any other.
std::string_view CompoundDirective(char letter);

// A directive that is unknown, or whose value could not be used: an ISO week or year that is mixed
// with the calendar's, or AM and PM without an hour.
std::optional<char> UnusableDirective(std::string_view format);

// Whether the format reads an instant, by an offset, a zone or as seconds since 1970.
bool ReadsInstant(std::string_view format);
bool ReadsNanoseconds(std::string_view format);

// What the format leaves out is that of 1900-01-01 00:00, or of the first day of its week. An
// instant is given in UTC. Nothing matches a format with an unusable directive.
std::optional<DateTime> ParseDateTimeAs(std::string_view text, std::string_view format);

}  // namespace bowstring
