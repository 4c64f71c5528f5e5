// The named parts of dates and times.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/error.h"
#include "vector/physical.h"

namespace bowstring {

// Each function takes a day since 1970 and the microseconds into it.
struct DatePart {
  std::string_view names;
  int64_t (*extract)(int64_t day, int64_t micros);
  // For parts that are spans of time: which span the moment is in, and when a span starts, in
  // microseconds since 1970.
  int64_t (*index)(int64_t day, int64_t micros) = nullptr;
  Int128 (*start)(int64_t index) = nullptr;
  int64_t (*of_interval)(const Interval& interval) = nullptr;
  bool in_time_of_day = false;
};

// The year that the day's ISO week belongs to.
int64_t IsoYear(int64_t day);

// Any case, singular or plural.
Result<const DatePart*> FindDatePart(std::string_view name);

}  // namespace bowstring
