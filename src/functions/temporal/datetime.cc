#include <cmath>

#include "common/identifier.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/temporal/date_parts.h"
#include "functions/temporal/time_formats.h"
#include "functions/vectorize.h"
#include "types/calendar.h"
#include "types/duration.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

int64_t DayOf(Timestamp t) { return FloorDivide(t.micros, kMicrosPerDay); }
int64_t MicrosOf(Timestamp t) { return FloorModulo(t.micros, kMicrosPerDay); }

Result<Timestamp> ToTimestamp(Int128 micros) {
  ASSIGN_OR_RETURN(const int64_t fitted, OrOverflow(IfFits<int64_t>(micros), "TIMESTAMP"));
  return Timestamp{fitted};
}

// The call without its first argument, a constant that the binder has used.
Result<BoundFunction> ChooseAfterFirst(const CallSite& call,
                                       std::span<const BoundFunction> overloads) {
  CallSite rest = call;
  rest.arguments = call.arguments.subspan(1);
  auto chosen = rest.Choose(overloads);
  if (!chosen.ok()) return call.Mismatch();
  std::vector types = chosen->argument_types;
  types.insert(types.begin(), LogicalType::Varchar());
  return MakeScalar(types, chosen->result_type, Nulls::kPropagate,
                    [kernel = chosen->scalar](std::span<const Vector> arguments, size_t size) {
                      return kernel->Evaluate(arguments.subspan(1), size);
                    });
}

// The type in which a call reads its times: microseconds, as instants if any argument is one.
LogicalType TimeTypeOf(const CallSite& call) {
  const auto zoned = std::ranges::find_if(call.arguments, HasTimeZone, &Argument::type);
  if (zoned == call.arguments.end()) return LogicalType::Timestamp();
  return LogicalType::Timestamp(TimeUnit::MICRO, zoned->type.zone());
}

Result<Timestamp> OnWallClock(const Clock& clock, int64_t micros) {
  return ToTimestamp(clock.ToLocal(micros));
}

std::vector<BoundFunction> Extractors(const CallSite& call, const DatePart* part) {
  const auto extract = part->extract;
  std::vector overloads = {Vectorize([=](Timestamp t) { return extract(DayOf(t), MicrosOf(t)); }),
                           Vectorize([=](Date d) { return extract(d.days, 0); })};
  if (part->in_time_of_day)
    overloads.push_back(Vectorize([=](Time t) { return extract(0, t.micros); }));
  if (part->of_interval)
    overloads.push_back(Vectorize([=](Interval i) { return part->of_interval(i); }));
  if (part->of_interval && call.size() > 0 && IsDuration(call.arguments.back().type)) {
    const LogicalType& type = call.arguments.back().type;
    const auto of_duration = [part, per_second = type.ticks_per_second()](int64_t ticks) {
      return OrOverflow(InDays(ticks, per_second), "INTERVAL").Map(part->of_interval);
    };
    overloads.push_back(
        Vectorize(of_duration).Typed({type}, LogicalType::BigInt()).RarelyFailing());
  }
  return overloads;
}

// The type of the call's last argument if it is a timestamp, so that it loses no digits.
LogicalType OwnTimestampType(const CallSite& call) {
  const bool is_finer = call.size() > 0 && IsTimestamp(call.arguments.back().type) &&
                        call.arguments.back().type.ticks_per_second() > kMicrosPerSecond;
  return is_finer ? call.arguments.back().type : TimeTypeOf(call);
}

std::vector<BoundFunction> Epochs(const CallSite& call) {
  const LogicalType type = OwnTimestampType(call);
  return {Vectorize([per_second = type.ticks_per_second()](int64_t ticks) {
            return NearestFloat<double>(ticks, per_second);
          }).Typed({type}, LogicalType::Double()),
          Vectorize([](Interval i) {
            // A year is 365.25 days, not 12 months of 30.
            const Int128 extra = Int128{i.months / 12} * 21 * (Interval::kNanosPerDay / 4);
            return NearestFloat<double>(i.TotalNanos() + extra, kNanosPerSecond);
          })};
}

Result<BoundFunction> BindDatePart(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, LogicalType::Varchar()));
  if (EqualsIgnoreCase(name.text(), "epoch")) return ChooseAfterFirst(call, Epochs(call));
  ASSIGN_OR_RETURN(const DatePart* part, FindDatePart(name.text()));
  return ChooseAfterFirst(call, Extractors(call, part));
}

Result<const DatePart*> SpanPart(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, LogicalType::Varchar()));
  ASSIGN_OR_RETURN(const DatePart* part, FindDatePart(name.text()));
  if (part->index != nullptr) return part;
  return Error(ErrorCode::kInvalidArgument, QuoteString(name.text()), " is not a span of time")
      .ToStatus();
}

Result<BoundFunction> BindDateTrunc(const CallSite& call) {
  ASSIGN_OR_RETURN(const DatePart* part, SpanPart(call));
  const LogicalType type = TimeTypeOf(call);
  const auto start = [=](Timestamp t) { return part->start(part->index(DayOf(t), MicrosOf(t))); };
  if (!HasTimeZone(type)) {
    return ChooseAfterFirst(
        call, std::array{Vectorize([=](Timestamp t) { return ToTimestamp(start(t)); })});
  }
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto truncate = [=](int64_t micros) -> Result<Timestamp> {
    ASSIGN_OR_RETURN(const Timestamp local, OnWallClock(clock, micros));
    return ToTimestamp(clock.StartOfSpan(micros, start(local), !part->in_time_of_day));
  };
  return ChooseAfterFirst(call, std::array{Vectorize(truncate).Typed({type}, type)});
}

Result<BoundFunction> BindDateDiff(const CallSite& call) {
  ASSIGN_OR_RETURN(const DatePart* part, SpanPart(call));
  const LogicalType type = part->in_time_of_day ? TimeTypeOf(call) : LogicalType::Timestamp();
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto index = [=, has_zone = HasTimeZone(type)](Timestamp t) -> Int128 {
    if (!has_zone) return part->index(DayOf(t), MicrosOf(t));
    // The zone says where in the hour one starts, and its whole hours must not count as elapsed.
    const Int128 unit = part->start(1);
    return FloorDivide(t.micros + FloorModulo(clock.ToLocal(t.micros) - t.micros, unit), unit);
  };
  return ChooseAfterFirst(call, std::array{Vectorize([=](Timestamp a, Timestamp b) {
                                             return OrOverflow(IfFits<int64_t>(index(b) - index(a)),
                                                               "BIGINT");
                                           }).Typed({type, type}, LogicalType::BigInt())});
}

Result<Int128> BucketStart(Interval width, Timestamp t) {
  const Int128 micros = width.TotalNanos() / 1000;
  if (micros <= 0 || width.nanos % 1000 != 0 ||
      (width.months != 0 && (width.days != 0 || width.nanos != 0))) {
    return Error(ErrorCode::kInvalidArgument,
                 "a bucket is a positive number of months, or of days and whole microseconds")
        .ToStatus();
  }
  if (width.months != 0) {
    const CivilDate date = ToCivil(DayOf(t));
    const int64_t past = FloorModulo(((date.year - 2000) * 12) + date.month - 1, width.months);
    return Int128{AddMonths(FromCivil({date.year, date.month, 1}), -past)} * kMicrosPerDay;
  }
  const Int128 monday = Int128{FromCivil({2000, 1, 3})} * kMicrosPerDay;
  return t.micros - FloorModulo(t.micros - monday, micros);
}

Result<BoundFunction> BindTimeBucket(const CallSite& call) {
  const LogicalType type = TimeTypeOf(call);
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto bucket = [clock, has_zone = HasTimeZone(type)](Interval width,
                                                            Timestamp t) -> Result<Timestamp> {
    if (!has_zone) return BucketStart(width, t).Map(ToTimestamp);
    ASSIGN_OR_RETURN(const Timestamp local, OnWallClock(clock, t.micros));
    ASSIGN_OR_RETURN(const Int128 start, BucketStart(width, local));
    return ToTimestamp(
        clock.StartOfSpan(t.micros, start, width.nanos % Interval::kNanosPerDay == 0));
  };
  return call.Choose(std::array{Vectorize(bucket).Typed({LogicalType::Interval(), type}, type)});
}

Result<BoundFunction> BindTimeZone(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, LogicalType::Varchar()));
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(name.text()));
  const LogicalType type = OwnTimestampType(call);
  const bool is_instant = HasTimeZone(type);
  const auto move = [is_instant, clock = Clock{type.ticks_per_second(), zone}](int64_t ticks) {
    return OrOverflow(IfFits<int64_t>(is_instant ? clock.ToLocal(ticks) : clock.ToInstant(ticks)),
                      "TIMESTAMP");
  };
  const LogicalType result =
      LogicalType::Timestamp(type.unit(), is_instant ? "" : call.context.time_zone);
  return ChooseAfterFirst(call, std::array{Vectorize(move).Typed({type}, result)});
}

Result<Date> MakeDate(int64_t year, int64_t month, int64_t day) {
  const CivilDate date{year, IfFits<int>(month).value_or(0), IfFits<int>(day).value_or(0)};
  if (IsValid(date)) return Date{static_cast<int32_t>(FromCivil(date))};
  return Error(ErrorCode::kOutOfRange, "there is no date ", year, "-", month, "-", day).ToStatus();
}

// Seconds that round up to 60 can make it a whole day.
Result<int64_t> MicrosSinceMidnight(int64_t hour, int64_t minute, double second) {
  if (hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60)
    return (((hour * 60) + minute) * 60 * kMicrosPerSecond) + std::llround(second * 1e6);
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

// A function of no arguments that is the statement's time as some type.
FunctionBinder StatementTime(std::optional<LogicalType> type) {
  return [type = std::move(type)](const CallSite& call) -> Result<BoundFunction> {
    const LogicalType zoned = LogicalType::Timestamp(TimeUnit::MICRO, call.context.time_zone);
    ASSIGN_OR_RETURN(const Value now, CastValue(Value::Of(zoned, call.context.statement_time),
                                                type.value_or(zoned), call.context));
    return MakeScalar({}, now.type(), Nulls::kHandled,
                      [now](auto, size_t size) -> Result<Vector> { return now.Repeat(size); });
  };
}

// The digits of a decimal of six places are the microseconds, so the cast to that does the
// rounding.
Result<BoundFunction> BindToTimestamp(const CallSite& call) {
  if (call.size() != 1 || !ImplicitCastCost(call.arguments[0], LogicalType::Double()))
    return call.Mismatch();
  return Vectorize(ToTimestamp)
      .Typed({LogicalType::Decimal(kMaxDecimalPrecision, 6)},
             LogicalType::Timestamp(TimeUnit::MICRO, call.context.time_zone));
}

void AddParts(FunctionRegistry* r) {
  for (const FunctionDoc& doc : std::to_array<FunctionDoc>({
           {"year", "year(t)", "The year.", "year(DATE '2021-01-03')", "2021"},
           {"quarter", "quarter(t)", "The quarter, 1 to 4.", "quarter(DATE '2021-04-01')", "2"},
           {"month", "month(t)", "The month, 1 to 12.", "month(DATE '2021-01-03')", "1"},
           {"week weekofyear", "week(t)", "The ISO week.", "week(DATE '2021-01-03')", "53"},
           {"isoyear", "isoyear(t)", "The year of the ISO week.", "isoyear(DATE '2021-01-03')",
            "2020"},
           {"day dayofmonth", "day(t)", "The day of the month.", "day(DATE '2021-01-03')", "3"},
           {"dayofweek", "dayofweek(t)", "0 for Sunday to 6.", "dayofweek(DATE '2021-01-03')", "0"},
           {"isodow", "isodow(t)", "1 for Monday to 7.", "isodow(DATE '2021-01-03')", "7"},
           {"dayofyear", "dayofyear(t)", "The day of the year.", "dayofyear(DATE '2021-02-01')",
            "32"},
           {"hour", "hour(t)", "The hour.", "hour(TIME '13:45:07')", "13"},
           {"minute", "minute(t)", "The minute.", "minute(TIME '13:45:07')", "45"},
           {"second", "second(t)", "The whole seconds.", "second(TIME '13:45:07.5')", "7"},
           {"millisecond", "millisecond(t)", "The seconds, in milliseconds.",
            "millisecond(TIME '13:45:07.5')", "7500"},
           {"microsecond", "microsecond(t)", "The seconds, in microseconds.",
            "microsecond(TIME '13:45:07.5')", "7500000"},
       })) {
    r->Add(doc, [part = *FindDatePart(doc.AllNames()[0])](const CallSite& call) {
      return call.Choose(Extractors(call, part));
    });
  }
}

}  // namespace

void RegisterDatesAndTimes(FunctionRegistry* r) {
  r->BeginCategory("Dates and times");
  r->Add({"now current_timestamp", "now(); current_timestamp", "When the statement was planned.",
          "now() > TIMESTAMP '2020-01-01'", "true"},
         StatementTime(std::nullopt));
  r->Add({"current_date today", "current_date", "Its date in the session's zone.",
          "current_date = now()::DATE", "true"},
         StatementTime(LogicalType::Date()));
  r->Add({"date_part datepart", "date_part('part', t); extract(part FROM t)",
          "One of the parts below, `decade`, `century` or `epoch`.",
          "extract(year FROM DATE '2021-01-03')", "2021"},
         BindDatePart);
  AddParts(r);
  r->Add({"epoch", "epoch(t)", "Seconds since 1970, or in an interval.", "epoch(DATE '1970-01-02')",
          "86400.0"},
         [](const CallSite& call) { return call.Choose(Epochs(call)); });
  r->Add(
      {"epoch_ms", "epoch_ms(t); epoch_ms(n)", "Milliseconds since 1970, or the timestamp of some.",
       "epoch_ms(1500)", "1970-01-01 00:00:01.5"},
      [](const CallSite& call) {
        return call.Choose(std::array{
            Vectorize([](int64_t micros) {
              return FloorDivide(micros, 1000);
            }).Typed({TimeTypeOf(call)}, LogicalType::BigInt()),
            Vectorize([](int64_t millis) { return ToTimestamp(Int128{millis} * 1000); })});
      });
  r->Add({"to_timestamp", "to_timestamp(seconds)", "The instant that many seconds after 1970.",
          "to_timestamp(60)", "1970-01-01 00:01:00+00"},
         BindToTimestamp);
  r->Add({"date_trunc datetrunc", "date_trunc('part', t)",
          "The start of the year, month, week, day, hour or the like.",
          "date_trunc('week', DATE '2021-01-03')", "2020-12-28 00:00:00"},
         BindDateTrunc);
  r->Add({"date_diff datediff", "date_diff('part', a, b)",
          "How many starts of that part lie after `a`, up to `b`.",
          "date_diff('month', DATE '2021-01-31', DATE '2021-02-01')", "1"},
         BindDateDiff);
  r->Add({"date_add dateadd", "date_add(t, interval); date_add(date, days)", "The same as `+`.",
          "date_add(DATE '2021-01-31', 1)", "2021-02-01"},
         [](CallSite call) {
           call.name = "+";
           return FunctionRegistry::BuiltIn().Find("+")->bind(call);
         });
  r->Add({"time_bucket", "time_bucket(width, t)",
          "The start of the bucket. Buckets count from January 2000, or its first Monday.",
          "time_bucket(INTERVAL 15 MINUTE, TIMESTAMP '2021-01-03 13:50')", "2021-01-03 13:45:00"},
         BindTimeBucket);
  r->Add({"last_day", "last_day(t)", "The last day of the month.", "last_day(DATE '2020-02-03')",
          "2020-02-29"},
         {Vectorize([](Timestamp t) {
           const CivilDate date = ToCivil(DayOf(t));
           return MakeDate(date.year, date.month, DaysInMonth(date.year, date.month));
         })});
  r->Add({"add_months", "add_months(date, n)", "The date `n` months later.",
          "add_months(DATE '2021-01-31', 1)", "2021-02-28"},
         {Vectorize([](Date date, int32_t months) {
           const CivilDate moved = ToCivil(AddMonths(date.days, months));
           return MakeDate(moved.year, moved.month, moved.day);
         })});
  r->Add(
      {"dayname", "dayname(t)", "The weekday, in English.", "dayname(DATE '2021-01-03')", "Sunday"},
      {Vectorize([](Timestamp t) { return *FormatTime(t, "%A"); })});
  r->Add({"monthname", "monthname(t)", "The month, in English.", "monthname(DATE '2021-01-03')",
          "January"},
         {Vectorize([](Timestamp t) { return *FormatTime(t, "%B"); })});
  r->Add({"make_date", "make_date(year, month, day)", "A date from its parts.",
          "make_date(2021, 1, 3)", "2021-01-03"},
         {Vectorize(MakeDate)});
  r->Add({"make_time", "make_time(hour, minute, second)", "A time from its parts.",
          "make_time(13, 45, 7.5)", "13:45:07.5"},
         {Vectorize(MakeTime)});
  r->Add({"make_timestamp", "make_timestamp(year, month, day, hour, minute, second)",
          "A timestamp from its parts.", "make_timestamp(2021, 1, 3, 13, 45, 0)",
          "2021-01-03 13:45:00"},
         {Vectorize(MakeTimestamp)});
  r->Add({"strftime", "strftime(t, format)",
          "A time as text, with C's `%` codes and `%f` for microseconds.",
          "strftime(DATE '2021-01-03', '%-d %b %Y')", "3 Jan 2021"},
         {Vectorize(FormatTime)});
  r->Add({"strptime", "strptime(s, format)",
          "Text as a timestamp, by the same codes. With `%z` or `%s` it is a TIMESTAMPTZ.",
          "strptime('03/01/2021', '%d/%m/%Y')", "2021-01-03 00:00:00"},
         [](const CallSite& call) { return BindStrptime(call, CastMode::kStrict); });
  r->Add(
      {"try_strptime", "try_strptime(s, format)", "The same, or NULL for text that does not match.",
       "try_strptime('31/02/2021', '%d/%m/%Y')", "NULL"},
      [](const CallSite& call) { return BindStrptime(call, CastMode::kTry); });
  r->Add(
      {"timezone", "t AT TIME ZONE 'zone'",
       "An instant on a zone's wall clock, or the other way round. '+05:30' is east of Greenwich.",
       "TIMESTAMP '2021-07-01 12:00' AT TIME ZONE 'Europe/Paris'", "2021-07-01 10:00:00+00"},
      BindTimeZone);
}

}  // namespace bowstring
