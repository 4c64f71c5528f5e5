// Dates and times as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

#include "functions/convert/parse.h"

namespace bowstring {

struct WrittenDate : DateTime {
  bool has_time = false;
};

// 2024-01-31, 2024/01/31, 31/01/2024, 31-01-2024, 31.01.2024, 31/1/24, 31 Jan 2024, 31-Jan-24 or
// January 31, 2024; then perhaps a time and a zone. `month_first` is for 1/2/2024, which is
// refused without it. A date with dots has its day first everywhere.
std::optional<WrittenDate> ParseWrittenDate(std::string_view text, std::optional<bool> month_first);

// 13:45, 13:45:07.25 or 1:45 PM, as nanoseconds since midnight.
std::optional<int64_t> ParseWrittenTime(std::string_view text);

}  // namespace bowstring
