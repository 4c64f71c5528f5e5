// Dates and times as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "types/datetime.h"

namespace bowstring {

struct WrittenDate : DateTime {
  bool has_time = false;
};

// What the user says of dates in numbers. kYearFirst is for 24/01/31.
enum class DateOrder : uint8_t { kNotGiven, kDayFirst, kMonthFirst, kYearFirst };

// 2024-01-31, 2024/01/31, 31/01/2024, 31-01-2024, 31.01.2024, 31/1/24, 31 Jan 2024, 31-Jan-24 or
// January 31, 2024; then perhaps a time and a zone. `month_first` is a guess for 1/2/2024, which is
// refused without it or `order`. Only `order` makes a date with dots start with its month.
std::optional<WrittenDate> ParseWrittenDate(std::string_view text, std::optional<bool> month_first,
                                            DateOrder order = DateOrder::kNotGiven);

// 13:45, 13:45:07.25 or 1:45 PM, as nanoseconds since midnight.
std::optional<int64_t> ParseWrittenTime(std::string_view text);

}  // namespace bowstring
