// Making dates, times, timestamps and intervals from numbers.
#include "functions/temporal/constructors.h"

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "functions/coercion.h"
#include "functions/temporal/time_calls.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// The seconds may be 60, and 24:00:00 is the end of the day.
Result<int64_t> MicrosSinceMidnight(int64_t hour, int64_t minute, double second) {
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const int64_t micros =
        (((hour * 60) + minute) * 60 * kMicrosPerSecond) + std::llround(second * 1e6);
    if (micros <= kMicrosPerDay) return micros;
  }
  return Error(ErrorCode::kOutOfRange, "there is no time ", hour, ":", minute, ":", second)
      .ToStatus();
}

Result<Time> MakeTime(int64_t hour, int64_t minute, double second) {
  ASSIGN_OR_RETURN(const int64_t micros, MicrosSinceMidnight(hour, minute, second));
  if (micros == kMicrosPerDay) return Overflow("TIME");
  return Time{micros};
}

Result<Timestamp> MakeTimestamp(int64_t year, int64_t month, int64_t day, int64_t hour,
                                int64_t minute, double second) {
  ASSIGN_OR_RETURN(const Date date, MakeDate(year, month, day));
  ASSIGN_OR_RETURN(const int64_t micros, MicrosSinceMidnight(hour, minute, second));
  return ToTimestamp((Int128{date.days} * kMicrosPerDay) + micros);
}

// A timestamp is held as its number of ticks.
BoundFunction FromTicks(const LogicalType& type) {
  return MakeScalar(
      {LogicalType::BigInt()}, type, Nulls::kPropagate,
      [](std::span<const Vector> ticks, size_t) -> Result<Vector> { return ticks[0]; });
}

Result<Date> DateOfDays(int64_t days) {
  ASSIGN_OR_RETURN(const int32_t fitted, OrOverflow(IfFits<int32_t>(days), "DATE"));
  return Date{fitted};
}

BoundFunction DateOfStruct() {
  const LogicalType number = LogicalType::BigInt();
  BoundFunction function = MakeScalar(
      {LogicalType::Struct({{"year", number}, {"month", number}, {"day", number}})},
      LogicalType::Date(), Nulls::kPropagate,
      [kernel = Vectorize(MakeDate).scalar](std::span<const Vector> arguments, size_t size) {
        std::array<Vector, 3> parts;
        for (size_t i = 0; i < parts.size(); ++i) parts[i] = Flatten(FieldOf(arguments[0], i));
        return kernel->Evaluate(parts, size);
      });
  function.can_fail = true;
  return function;
}

Result<BoundFunction> BindInstantInZone(const CallSite& call, std::string_view name) {
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(name));
  BoundFunction from_parts = Vectorize([clock = Clock{kMicrosPerSecond, zone}](
                                           int64_t year, int64_t month, int64_t day, int64_t hour,
                                           int64_t minute, double second) -> Result<Timestamp> {
    ASSIGN_OR_RETURN(const Timestamp t, MakeTimestamp(year, month, day, hour, minute, second));
    return ToTimestamp(clock.ToInstant(t.micros));
  });
  from_parts.result_type = InstantType(call.context);
  return call.Choose(std::array{from_parts, FromTicks(from_parts.result_type)});
}

Result<BoundFunction> BindMakeInstant(const CallSite& call) {
  return call.size() == 7 ? BindNamed(call, 6, "UTC", BindInstantInZone)
                          : BindInstantInZone(call, call.context.time_zone);
}

// The digits of a decimal of six places are the microseconds, so the cast to that does the
// rounding.
Result<BoundFunction> BindToTimestamp(const CallSite& call) {
  if (call.size() != 1 || !ImplicitCastCost(call.arguments[0], LogicalType::Double()))
    return call.Mismatch();
  return Vectorize(ToTimestamp)
      .Typed({LogicalType::Decimal(kMaxDecimalPrecision, 6)}, InstantType(call.context));
}

// Seconds and milliseconds may have a fraction, which is rounded to microseconds.
std::vector<BoundFunction> IntervalsOf(const Interval& unit) {
  std::vector overloads = {
      Vectorize([=](int64_t n) { return OrOverflow(Scale(unit, n), "INTERVAL"); }).RarelyFailing()};
  if (unit.nanos != kNanosPerSecond && unit.nanos != 1'000'000) return overloads;
  const auto of_fraction = [per_unit = unit.nanos / 1000](double n) -> Result<Interval> {
    const double micros = std::round(n * static_cast<double>(per_unit));
    if (!(std::abs(micros) < 1e18)) return Overflow("INTERVAL");
    return OrOverflow(Scale({0, 0, 1000}, static_cast<int64_t>(micros)), "INTERVAL");
  };
  overloads.insert(overloads.begin(), Vectorize(of_fraction).RarelyFailing());
  return overloads;
}

Result<Interval> Normalize(Interval i) {
  const int64_t days = i.days + (i.nanos / Interval::kNanosPerDay);
  ASSIGN_OR_RETURN(
      const int32_t months,
      OrOverflow(IfFits<int32_t>(i.months + (days / Interval::kDaysPerMonth)), "INTERVAL"));
  return Interval{months, static_cast<int32_t>(days % Interval::kDaysPerMonth),
                  i.nanos % Interval::kNanosPerDay};
}

void AddIntervalConstructors(FunctionRegistry* r) {
  for (const FunctionDoc& doc : std::to_array<FunctionDoc>({
           {"to_millennia", "to_millennia(n)", "An interval of `n` thousand years.",
            "to_millennia(2)", "2000 years"},
           {"to_centuries", "to_centuries(n)", "Of `n` hundred years.", "to_centuries(2)",
            "200 years"},
           {"to_decades", "to_decades(n)", "Of `n` times ten years.", "to_decades(2)", "20 years"},
           {"to_years", "to_years(n)", "Of `n` years.", "to_years(2)", "2 years"},
           {"to_quarters", "to_quarters(n)", "Of `n` times three months.", "to_quarters(2)",
            "6 months"},
           {"to_months", "to_months(n)", "Of `n` months.", "to_months(14)", "1 year 2 months"},
           {"to_weeks", "to_weeks(n)", "Of `n` times seven days.", "to_weeks(2)", "14 days"},
           {"to_days", "to_days(n)", "Of `n` days.", "to_days(45)", "45 days"},
           {"to_hours", "to_hours(n)", "Of `n` hours.", "to_hours(30)", "30:00:00"},
           {"to_minutes", "to_minutes(n)", "Of `n` minutes.", "to_minutes(90)", "01:30:00"},
           {"to_seconds", "to_seconds(x)", "Of `x` seconds, to the nearest microsecond.",
            "to_seconds(61.5)", "00:01:01.5"},
           {"to_milliseconds", "to_milliseconds(x)", "Of `x` milliseconds, likewise.",
            "to_milliseconds(2.5)", "00:00:00.0025"},
           {"to_microseconds", "to_microseconds(n)", "Of `n` microseconds.", "to_microseconds(2)",
            "00:00:00.000002"},
       })) {
    r->Add(doc, [](const CallSite& call) {
      return call.Choose(IntervalsOf(*IntervalUnit(call.name.substr(Text("to_").size()))));
    });
  }
  r->Add({"normalized_interval", "normalized_interval(interval)",
          "With each 24 hours as a day, and each 30 days as a month.",
          "normalized_interval(INTERVAL '44 days 25 hours')", "1 month 15 days 01:00:00"},
         {Vectorize(Normalize).RarelyFailing()});
}

}  // namespace

Result<Date> MakeDate(int64_t year, int64_t month, int64_t day) {
  const CivilDate date{year, IfFits<int>(month).value_or(0), IfFits<int>(day).value_or(0)};
  if (IsValid(date)) return DateOfDays(FromCivil(date));
  return Error(ErrorCode::kOutOfRange, "there is no date ", year, "-", month, "-", day).ToStatus();
}

void AddConstructors(FunctionRegistry* r) {
  r->Add({"make_date", "make_date(year, month, day); make_date(struct); make_date(days)",
          "A date from its parts, from a struct with those fields, or from days since 1970.",
          "make_date(2021, 1, 3)", "2021-01-03"},
         {Vectorize(MakeDate), Vectorize(DateOfDays), DateOfStruct()});
  r->Add({"make_time", "make_time(hour, minute, second)", "A time from its parts.",
          "make_time(13, 45, 7.5)", "13:45:07.5"},
         {Vectorize(MakeTime)});
  r->Add({"make_timestamp",
          "make_timestamp(year, month, day, hour, minute, second); make_timestamp(n)",
          "A timestamp from its parts, or from microseconds since 1970.",
          "make_timestamp(2021, 1, 3, 13, 45, 0)", "2021-01-03 13:45:00"},
         {Vectorize(MakeTimestamp), FromTicks(LogicalType::Timestamp())});
  r->Add({"make_timestamptz",
          "make_timestamptz(year, month, day, hour, minute, second[, 'zone']); make_timestamptz(n)",
          "The same as an instant. The zone is the session's unless given.",
          "make_timestamptz(2021, 1, 3, 13, 45, 0, 'Asia/Tokyo')", "2021-01-03 04:45:00+00"},
         BindMakeInstant);
  r->Add({"make_timestamp_ms", "make_timestamp_ms(n)", "A timestamp from milliseconds since 1970.",
          "make_timestamp_ms(1500)", "1970-01-01 00:00:01.5"},
         {Vectorize([](int64_t millis) { return ToTimestamp(Int128{millis} * 1000); })});
  r->Add(
      {"make_timestamp_ns", "make_timestamp_ns(n)", "A TIMESTAMP_NS from nanoseconds since 1970.",
       "make_timestamp_ns(1500)", "1970-01-01 00:00:00.0000015"},
      {FromTicks(LogicalType::Timestamp(TimeUnit::NANO))});
  r->Add({"to_timestamp", "to_timestamp(seconds)", "The instant that many seconds after 1970.",
          "to_timestamp(60)", "1970-01-01 00:01:00+00"},
         BindToTimestamp);
  AddIntervalConstructors(r);
}

}  // namespace bowstring
