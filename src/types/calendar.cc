#include "types/calendar.h"

#include <algorithm>
#include <chrono>

namespace bowstring {
namespace {

namespace chrono = std::chrono;

// The calendar repeats every 400 years, which lets <chrono> serve years beyond its range.
constexpr int64_t kYearsPerCycle = 400;
constexpr int64_t kDaysPerCycle = 146'097;

chrono::year YearInCycle(int64_t year) {
  return chrono::year(static_cast<int>(FloorModulo(year, kYearsPerCycle)));
}

}  // namespace

CivilDate ToCivil(int64_t days) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(days % kDaysPerCycle))};
  return {static_cast<int>(date.year()) + (days / kDaysPerCycle * kYearsPerCycle),
          static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

int64_t FromCivil(CivilDate date) {
  const chrono::sys_days days = YearInCycle(date.year) / date.month / date.day;
  return days.time_since_epoch().count() + (FloorDivide(date.year, kYearsPerCycle) * kDaysPerCycle);
}

int DaysInMonth(int64_t year, int month) {
  return static_cast<int>(static_cast<unsigned>((YearInCycle(year) / month / chrono::last).day()));
}

bool IsValid(CivilDate date) {
  constexpr int64_t kFarthestYear = 6'000'000;
  return date.year >= -kFarthestYear && date.year <= kFarthestYear && date.month >= 1 &&
         date.month <= 12 && date.day >= 1 && date.day <= DaysInMonth(date.year, date.month);
}

int64_t AddMonths(int64_t days, int64_t months) {
  if (months == 0) return days;
  const CivilDate date = ToCivil(days);
  const int64_t total = (date.year * 12) + (date.month - 1) + months;
  const int64_t year = FloorDivide(total, 12);
  const int month = static_cast<int>(FloorModulo(total, 12)) + 1;
  return FromCivil({year, month, std::min(date.day, DaysInMonth(year, month))});
}

Int128 Clock::ToLocal(int64_t ticks) const {
  return Int128{ticks} +
         (zone.OffsetAtInstant(FloorDivide(ticks, ticks_per_second)) * ticks_per_second);
}

Int128 Clock::ToInstant(Int128 local) const {
  const auto seconds = static_cast<int64_t>(FloorDivide(local, ticks_per_second));
  return local - (zone.OffsetAtLocal(seconds) * ticks_per_second);
}

Int128 Clock::StartOfSpan(int64_t ticks, Int128 local_start, bool whole_days) const {
  const auto [first, last] =
      zone.InstantsAtLocal(static_cast<int64_t>(FloorDivide(local_start, ticks_per_second)));
  const auto at = [&](Int128 seconds) {
    return (seconds * ticks_per_second) + FloorModulo(local_start, ticks_per_second);
  };
  return !whole_days && at(last) <= ticks ? at(last) : std::min<Int128>(at(first), ticks);
}

std::optional<int64_t> Clock::Add(int64_t ticks, const Interval& interval) const {
  Int128 moved = ticks;
  if (interval.months != 0 || interval.days != 0) {
    const int64_t per_day = ticks_per_second * kSecondsPerDay;
    const Int128 local = ToLocal(ticks);
    const auto day = static_cast<int64_t>(FloorDivide(local, per_day));
    moved = ToInstant(local +
                      (Int128{AddMonths(day, interval.months) + interval.days - day} * per_day));
  }
  return IfFits<int64_t>(moved + (interval.nanos / (kNanosPerSecond / ticks_per_second)));
}

Result<Clock> ClockOf(const LogicalType& timestamp, const std::string& session_zone) {
  Clock clock{timestamp.ticks_per_second()};
  if (HasTimeZone(timestamp)) {
    ASSIGN_OR_RETURN(clock.zone, TimeZone::Find(session_zone));
  }
  return clock;
}

}  // namespace bowstring
