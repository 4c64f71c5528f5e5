// Reading times in the formats of C's strptime, with %f for a fraction of a second.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "types/datetime.h"

namespace bowstring {

inline constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});

// Two digits are a year from 1969 to 2068, as in POSIX.
inline int64_t FullYear(int64_t year) { return year + (year < 69 ? 2000 : 1900); }

// A directive that is unknown, or whose value could not be used: a zone's name, a week without a
// day, an ISO week and an ISO year without each other, or AM and PM without a 12-hour clock.
std::optional<char> UnusableDirective(std::string_view format);

// Whether the format reads an instant, by an offset or as seconds since 1970.
bool ReadsInstant(std::string_view format);

// What the format leaves out is that of 1900-01-01 00:00. An instant is given in UTC. Nothing
// matches a format with an unusable directive.
std::optional<DateTime> ParseDateTimeAs(std::string_view text, std::string_view format);

}  // namespace bowstring
