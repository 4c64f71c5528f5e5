#include "functions/temporal/date_parts.h"

#include <array>

#include "common/identifier.h"
#include "common/strings.h"
#include "types/calendar.h"

namespace bowstring {
namespace {

constexpr int64_t kMinute = 60 * kMicrosPerSecond;

// An ISO week belongs to the year of its Thursday.
int64_t Thursday(int64_t day) { return day - IsoWeekday(day) + 4; }
int64_t DayOfYear(int64_t day) { return day - FromCivil({ToCivil(day).year, 1, 1}) + 1; }

template <int64_t kMonths, int64_t kFirstYear = 0>
constexpr DatePart Months(std::string_view names, decltype(DatePart::extract) extract,
                          decltype(DatePart::of_interval) of_interval) {
  return {names, extract,
          [](int64_t day, int64_t) {
            const CivilDate date = ToCivil(day);
            return FloorDivide(((date.year - kFirstYear) * 12) + date.month - 1, kMonths);
          },
          [](int64_t index) {
            return Int128{AddMonths(FromCivil({kFirstYear, 1, 1}), index * kMonths)} *
                   kMicrosPerDay;
          },
          of_interval};
}

// A unit of the clock, which starts again from zero every kCycle microseconds.
template <int64_t kMicros, int64_t kCycle>
constexpr DatePart ClockUnit(std::string_view names) {
  return {names,
          [](int64_t, int64_t micros) { return micros % kCycle / kMicros; },
          [](int64_t day, int64_t micros) {
            return (day * (kMicrosPerDay / kMicros)) + (micros / kMicros);
          },
          [](int64_t index) { return Int128{index} * kMicros; },
          [](const Interval& i) {
            return (kCycle == kMicrosPerDay ? i.nanos / 1000 : i.nanos / 1000 % kCycle) / kMicros;
          },
          true};
}

constexpr auto kParts = std::to_array<DatePart>({
    Months<12>(
        "year y yr", [](int64_t day, int64_t) { return ToCivil(day).year; },
        [](const Interval& i) -> int64_t { return i.months / 12; }),
    Months<3>(
        "quarter", [](int64_t day, int64_t) -> int64_t { return (ToCivil(day).month + 2) / 3; },
        nullptr),
    Months<1>(
        "month mon", [](int64_t day, int64_t) -> int64_t { return ToCivil(day).month; },
        [](const Interval& i) -> int64_t { return i.months % 12; }),
    Months<120>(
        "decade", [](int64_t day, int64_t) { return FloorDivide(ToCivil(day).year, 10); }, nullptr),
    Months<1200, 1>(
        "century", [](int64_t day, int64_t) { return FloorDivide(ToCivil(day).year + 99, 100); },
        nullptr),
    {"week weekofyear", [](int64_t day, int64_t) { return (DayOfYear(Thursday(day)) + 6) / 7; },
     [](int64_t day, int64_t) { return Thursday(day) / 7; },
     [](int64_t index) { return Int128{(index * 7) - 3} * kMicrosPerDay; }},
    {"day d dayofmonth", [](int64_t day, int64_t) -> int64_t { return ToCivil(day).day; },
     [](int64_t day, int64_t) { return day; },
     [](int64_t index) { return Int128{index} * kMicrosPerDay; },
     [](const Interval& i) -> int64_t { return i.days; }},
    {"dayofweek dow", [](int64_t day, int64_t) { return IsoWeekday(day) % 7; }},
    {"isodow", [](int64_t day, int64_t) { return IsoWeekday(day); }},
    {"dayofyear doy", [](int64_t day, int64_t) { return DayOfYear(day); }},
    {"isoyear", [](int64_t day, int64_t) { return IsoYear(day); }},
    ClockUnit<60 * kMinute, kMicrosPerDay>("hour h"),
    ClockUnit<kMinute, 60 * kMinute>("minute min"),
    ClockUnit<kMicrosPerSecond, kMinute>("second sec s"),
    ClockUnit<1000, kMinute>("millisecond ms"),
    ClockUnit<1, kMinute>("microsecond us"),
});

}  // namespace

int64_t IsoYear(int64_t day) { return ToCivil(Thursday(day)).year; }

Result<const DatePart*> FindDatePart(std::string_view name) {
  const std::string folded = FoldCase(name);
  for (const DatePart& part : kParts) {
    for (const std::string_view known : SplitText(part.names, ' ')) {
      if (folded == known || folded == std::string(known) + "s") return &part;
    }
  }
  return Error(ErrorCode::kInvalidArgument, QuoteString(name), " is not a part of a date or time")
      .Hint("write a part such as 'year', 'week', 'day' or 'second'")
      .ToStatus();
}

}  // namespace bowstring
