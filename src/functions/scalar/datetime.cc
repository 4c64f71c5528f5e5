#include <cmath>
#include <ctime>

#include <fmt/format.h>

#include "common/identifier.h"
#include "functions/calendar.h"
#include "functions/cast.h"
#include "functions/convert/parse.h"
#include "functions/registry.h"
#include "functions/scalar/date_parts.h"
#include "functions/vectorize.h"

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
  types.insert(types.begin(), arrow::utf8());
  return MakeScalar(types, chosen->result_type, Nulls::kPropagate,
                    [kernel = chosen->scalar](std::span<const Vector> arguments, size_t size) {
                      return kernel->Evaluate(arguments.subspan(1), size);
                    });
}

// For a function that gives a wall-clock time: gives back the zone, if the argument had one.
BoundFunction KeepingZone(BoundFunction function, const TypePtr& argument,
                          const BindContext& context) {
  if (!HasTimeZone(argument)) return function;
  const TypePtr zoned =
      TimestampType(static_cast<const arrow::TimestampType&>(*argument).timezone());
  return MakeScalar(function.argument_types, zoned, Nulls::kPropagate,
                    [=, kernel = function.scalar](std::span<const Vector> arguments,
                                                  size_t size) -> Result<Vector> {
                      ASSIGN_OR_RETURN(const Vector local, kernel->Evaluate(arguments, size));
                      return CastVector(local, TimestampType(), zoned, context);
                    });
}

std::vector<BoundFunction> Extractors(const DatePart* part) {
  const auto extract = part->extract;
  std::vector overloads = {Vectorize([=](Timestamp t) { return extract(DayOf(t), MicrosOf(t)); }),
                           Vectorize([=](Date d) { return extract(d.days, 0); })};
  if (part->in_time_of_day)
    overloads.push_back(Vectorize([=](Time t) { return extract(0, t.micros); }));
  if (part->of_interval)
    overloads.push_back(Vectorize([=](Interval i) { return part->of_interval(i); }));
  return overloads;
}

// The instant type of the call's last argument, so that it is not moved to the wall clock.
TypePtr InstantType(const CallSite& call) {
  return call.size() > 0 && HasTimeZone(call.arguments.back().type) ? TimestampType("UTC")
                                                                    : TimestampType();
}

std::vector<BoundFunction> Epochs(const CallSite& call) {
  return {Vectorize([](int64_t micros) {
            return static_cast<double>(micros) / 1e6;
          }).Typed({InstantType(call)}, arrow::float64()),
          Vectorize([](Interval i) {
            // A year is 365.25 days, not 12 months of 30.
            const int years = i.months / 12;
            return (static_cast<double>(i.TotalNanos()) / 1e9) + (years * 5.25 * kSecondsPerDay);
          })};
}

Result<BoundFunction> BindDatePart(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, arrow::utf8()));
  if (EqualsIgnoreCase(name.text(), "epoch")) return ChooseAfterFirst(call, Epochs(call));
  ASSIGN_OR_RETURN(const DatePart* part, FindDatePart(name.text()));
  return ChooseAfterFirst(call, Extractors(part));
}

Result<const DatePart*> SpanPart(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, arrow::utf8()));
  ASSIGN_OR_RETURN(const DatePart* part, FindDatePart(name.text()));
  if (part->index != nullptr) return part;
  return Error(ErrorCode::kInvalidArgument, QuoteString(name.text()), " is not a span of time")
      .ToStatus();
}

Result<BoundFunction> BindDateTrunc(const CallSite& call) {
  ASSIGN_OR_RETURN(const DatePart* part, SpanPart(call));
  ASSIGN_OR_RETURN(
      BoundFunction function,
      ChooseAfterFirst(call, std::array{Vectorize([=](Timestamp t) {
                         return ToTimestamp(part->start(part->index(DayOf(t), MicrosOf(t))));
                       })}));
  if (!part->in_time_of_day || !HasTimeZone(call.type(1)))
    return KeepingZone(function, call.type(1), call.context);
  // Going back by the remainder keeps apart the two hours that share a wall-clock time in autumn.
  const TypePtr type =
      TimestampType(static_cast<const arrow::TimestampType&>(*call.type(1)).timezone());
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  return ChooseAfterFirst(
      call,
      std::array{Vectorize([clock, unit = part->start(1)](int64_t micros) {
                   return static_cast<int64_t>(micros - FloorModulo(clock.ToLocal(micros), unit));
                 }).Typed({type}, type)});
}

Result<BoundFunction> BindDateDiff(const CallSite& call) {
  ASSIGN_OR_RETURN(const DatePart* part, SpanPart(call));
  const TypePtr type = part->in_time_of_day ? InstantType(call) : TimestampType();
  return ChooseAfterFirst(
      call, std::array{Vectorize([=](Timestamp a, Timestamp b) {
                         return OrOverflow(
                             IfFits<int64_t>(Int128{part->index(DayOf(b), MicrosOf(b))} -
                                             part->index(DayOf(a), MicrosOf(a))),
                             "BIGINT");
                       }).Typed({type, type}, arrow::int64())});
}

Result<Timestamp> Bucket(Interval width, Timestamp t) {
  const Int128 micros = width.TotalNanos() / 1000;
  if (micros <= 0 || (width.months != 0 && (width.days != 0 || width.nanos != 0))) {
    return Error(ErrorCode::kInvalidArgument,
                 "a bucket is a positive number of months, or of days and time")
        .ToStatus();
  }
  if (width.months != 0) {
    const CivilDate date = ToCivil(DayOf(t));
    const int64_t past = FloorModulo(((date.year - 2000) * 12) + date.month - 1, width.months);
    return ToTimestamp(Int128{AddMonths(FromCivil({date.year, date.month, 1}), -past)} *
                       kMicrosPerDay);
  }
  const Int128 monday = Int128{FromCivil({2000, 1, 3})} * kMicrosPerDay;
  return ToTimestamp(t.micros - FloorModulo(t.micros - monday, micros));
}

Result<BoundFunction> BindTimeZone(const CallSite& call) {
  ASSIGN_OR_RETURN(const Value name, call.Constant(0, arrow::utf8()));
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(name.text()));
  const Clock clock{kMicrosPerSecond, zone};
  const TypePtr zoned = TimestampType(call.context.time_zone);
  return ChooseAfterFirst(
      call, std::array{HasTimeZone(InstantType(call)) ? Vectorize([=](int64_t t) {
                                                          return ToTimestamp(clock.ToLocal(t));
                                                        }).Typed({zoned}, TimestampType())
                                                      : Vectorize([=](int64_t t) {
                                                          return ToTimestamp(clock.ToInstant(t));
                                                        }).Typed({TimestampType()}, zoned)});
}

Result<Date> MakeDate(int64_t year, int64_t month, int64_t day) {
  const CivilDate date{year, IfFits<int>(month).value_or(0), IfFits<int>(day).value_or(0)};
  if (IsValid(date)) return Date{static_cast<int32_t>(FromCivil(date))};
  return Error(ErrorCode::kOutOfRange, "there is no date ", year, "-", month, "-", day).ToStatus();
}

Result<Time> MakeTime(int64_t hour, int64_t minute, double second) {
  if (hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60) {
    return Time{(((hour * 60) + minute) * 60 * kMicrosPerSecond) + std::llround(second * 1e6)};
  }
  return Error(ErrorCode::kOutOfRange, "there is no time ", hour, ":", minute, ":", second)
      .ToStatus();
}

Result<Timestamp> MakeTimestamp(int64_t year, int64_t month, int64_t day, int64_t hour,
                                int64_t minute, double second) {
  ASSIGN_OR_RETURN(const Date date, MakeDate(year, month, day));
  ASSIGN_OR_RETURN(const Time time, MakeTime(hour, minute, second));
  return ToTimestamp((Int128{date.days} * kMicrosPerDay) + time.micros);
}

// The C library knows neither fractions of a second nor our zones.
Result<std::string> FormatTime(Timestamp t, Text format) {
  const CivilDate date = ToCivil(DayOf(t));
  const int seconds = static_cast<int>(MicrosOf(t) / kMicrosPerSecond);
  const std::tm fields{.tm_sec = seconds % 60,
                       .tm_min = seconds / 60 % 60,
                       .tm_hour = seconds / 3600,
                       .tm_mday = date.day,
                       .tm_mon = date.month - 1,
                       .tm_year = static_cast<int>(date.year - 1900),
                       .tm_wday = static_cast<int>(IsoWeekday(DayOf(t)) % 7),
                       .tm_yday = static_cast<int>(DayOf(t) - FromCivil({date.year, 1, 1}))};
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string text;
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      text += format[at];
      continue;
    }
    const std::string code(format.substr(at, format.substr(at).starts_with("%-") ? 3 : 2));
    at += code.size() - 1;
    if (code == "%f") {
      text += fmt::format("{:06}", MicrosOf(t) % kMicrosPerSecond);
    } else if (code.size() > 1 &&
               Text("aAbBdDeFGHIjmMpRSTuUVwWyY%").find(code.back()) != Text::npos) {
      std::array<char, 32> piece{};
      text.append(piece.data(),
                  strftime_l(piece.data(), piece.size(), code.c_str(), &fields, plain));
    } else {
      return Error(ErrorCode::kInvalidArgument, QuoteString(code), " is not a code of strftime")
          .ToStatus();
    }
  }
  return text;
}

Result<Timestamp> ReadTime(Text text, Text format) {
  if (const std::optional<DateTime> parsed = ParseDateTimeAs(text, format))
    return Timestamp{(parsed->days * kMicrosPerDay) + (parsed->nanos / 1000)};
  if (const std::optional<char> letter = IgnoredDirective(format)) {
    return Error(ErrorCode::kNotSupported, "strptime cannot use %", *letter, " in ",
                 QuoteString(format))
        .Hint("%p needs %I, %U and %W need a day, and a zone is read as an offset, by %z")
        .ToStatus();
  }
  return Error(ErrorCode::kInvalidCast, QuoteString(text), " is not a time in the format ",
               QuoteString(format))
      .ToStatus();
}

// A function of no arguments that is the statement's time as some type.
FunctionBinder StatementTime(TypePtr type) {
  return [type = std::move(type)](const CallSite& call) -> Result<BoundFunction> {
    const TypePtr zoned = TimestampType(call.context.time_zone);
    ASSIGN_OR_RETURN(const Value now, CastValue(Value::Of(zoned, call.context.statement_time),
                                                type ? type : zoned, call.context));
    return MakeScalar({}, now.type(), Nulls::kHandled,
                      [now](auto, size_t size) -> Result<Vector> { return now.Repeat(size); });
  };
}

Result<BoundFunction> BindToTimestamp(const CallSite& call) {
  return call.Choose(
      std::array{Vectorize([](double seconds) -> Result<Timestamp> {
                   if (std::isnan(seconds) || std::abs(seconds) > 9e12)
                     return Overflow("TIMESTAMP");
                   return Timestamp{std::llround(seconds * 1e6)};
                 }).Typed({arrow::float64()}, TimestampType(call.context.time_zone))});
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
    r->Add(doc, Extractors(*FindDatePart(doc.AllNames()[0])));
  }
}

}  // namespace

void RegisterDatesAndTimes(FunctionRegistry* r) {
  r->BeginCategory("Dates and times");
  r->Add({"now current_timestamp", "now(); current_timestamp", "When the statement was planned.",
          "now() > TIMESTAMP '2020-01-01'", "true"},
         StatementTime(nullptr));
  r->Add({"current_date today", "current_date", "Its date in the session's zone.",
          "current_date = now()::DATE", "true"},
         StatementTime(arrow::date32()));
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
            }).Typed({InstantType(call)}, arrow::int64()),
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
         [](const CallSite& call) -> Result<BoundFunction> {
           ASSIGN_OR_RETURN(const BoundFunction function,
                            call.Choose(std::array{Vectorize(Bucket)}));
           return KeepingZone(function, call.type(1), call.context);
         });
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
          "Text as a timestamp. An offset read by `%z` moves it to UTC.",
          "strptime('03/01/2021', '%d/%m/%Y')", "2021-01-03 00:00:00"},
         {Vectorize(ReadTime)});
  r->Add({"try_strptime", "try_strptime(s, format)", "The same, or NULL.",
          "try_strptime('31/02/2021', '%d/%m/%Y')", "NULL"},
         {Vectorize([](Text s, Text format) {
           const auto parsed = ReadTime(s, format);
           return parsed.ok() ? std::optional(*parsed) : std::nullopt;
         })});
  r->Add({"timezone", "t AT TIME ZONE 'zone'",
          "An instant on a zone's wall clock, or the other way round.",
          "TIMESTAMP '2021-07-01 12:00' AT TIME ZONE 'Europe/Paris'", "2021-07-01 10:00:00+00"},
         BindTimeZone);
}

}  // namespace bowstring
