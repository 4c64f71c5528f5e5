// The functions of the statement's time and of the calendar, and the list of the other families.
#include <array>
#include <optional>
#include <utility>

#include "functions/by_day.h"
#include "functions/cast.h"
#include "functions/registry.h"
#include "functions/temporal/constructors.h"
#include "functions/temporal/time_calls.h"
#include "functions/temporal/time_formats.h"

namespace bowstring {
namespace {

// A function of no arguments that is the statement's time as some type.
FunctionBinder StatementTime(std::optional<LogicalType> type) {
  return [type = std::move(type)](const CallSite& call) -> Result<BoundFunction> {
    const LogicalType zoned = InstantType(call.context);
    ASSIGN_OR_RETURN(const Value now, CastValue(Value::Of(zoned, call.context.statement_time),
                                                type.value_or(zoned), call.context));
    return MakeScalar({}, now.type(), Nulls::kHandled,
                      [now](auto, size_t size) -> Result<Vector> { return now.Repeat(size); });
  };
}

Result<BoundFunction> BindAgo(const CallSite& call) {
  const LogicalType type = InstantType(call.context);
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto before = [clock, now = call.context.statement_time](Interval span) {
    const std::optional<Interval> back = AddIntervals({}, span, -1);
    return OrOverflow(back ? clock.Add(now, *back) : std::nullopt, "TIMESTAMP");
  };
  return call.Choose(
      std::array{Vectorize(before).Typed({LogicalType::Interval()}, type).RarelyFailing()});
}

void AddStatementTimes(FunctionRegistry* r) {
  r->Add({"now current_timestamp get_current_timestamp transaction_timestamp",
          "now(); current_timestamp", "When the statement was planned.",
          "now() > TIMESTAMP '2020-01-01'", "true"},
         StatementTime(std::nullopt));
  r->Add({"current_date today", "current_date", "Its date in the session's zone.",
          "current_date = now()::DATE", "true"},
         StatementTime(LogicalType::Date()));
  r->Add({"current_localtime", "current_localtime()", "Its time of day in that zone.",
          "current_localtime() = now()::TIME", "true"},
         StatementTime(LogicalType::Time()));
  r->Add({"current_localtimestamp", "current_localtimestamp()", "Both, as a TIMESTAMP.",
          "current_localtimestamp() = now()::TIMESTAMP", "true"},
         StatementTime(LogicalType::Timestamp()));
  r->Add(
      {"ago", "ago(interval)", "That long before `now()`.", "ago(INTERVAL 1 HOUR) < now()", "true"},
      BindAgo);
}

// Each call has a table of days of its own, which goes with its query.
FunctionBinder OfDay(const BoundFunction& function) {
  return [function](const CallSite& call) { return call.Choose(std::array{ByDay(function)}); };
}

void AddCalendar(FunctionRegistry* r) {
  r->Add({"date_add dateadd", "date_add(t, interval); date_add(date, days)", "The same as `+`.",
          "date_add(DATE '2021-01-31', 1)", "2021-02-01"},
         [](CallSite call) {
           call.name = "+";
           return FunctionRegistry::BuiltIn().Find("+")->bind(call);
         });
  r->Add({"add_months", "add_months(date, n)", "The date `n` months later.",
          "add_months(DATE '2021-01-31', 1)", "2021-02-28"},
         {Vectorize([](Date date, int32_t months) {
           const CivilDate moved = ToCivil(AddMonths(date.days, months));
           return MakeDate(moved.year, moved.month, moved.day);
         })});
  r->Add({"last_day", "last_day(t)", "The last day of the month.", "last_day(DATE '2020-02-03')",
          "2020-02-29"},
         OfDay(Vectorize([](Timestamp t) {
           const CivilDate date = ToCivil(DayOf(t));
           return MakeDate(date.year, date.month, DaysInMonth(date.year, date.month));
         })));
  r->Add({"days_in_month", "days_in_month(t)", "How many days the month has.",
          "days_in_month(DATE '2020-02-03')", "29"},
         OfDay(Vectorize([](Timestamp t) -> int64_t {
           const CivilDate date = ToCivil(DayOf(t));
           return DaysInMonth(date.year, date.month);
         })));
  r->Add(
      {"dayname", "dayname(t)", "The weekday, in English.", "dayname(DATE '2021-01-03')", "Sunday"},
      OfDay(Vectorize(+[](Timestamp t) { return WeekdayName(DayOf(t)); })));
  r->Add({"monthname", "monthname(t)", "The month, in English.", "monthname(DATE '2021-01-03')",
          "January"},
         OfDay(Vectorize(+[](Timestamp t) { return MonthName(ToCivil(DayOf(t)).month); })));
}

}  // namespace

void RegisterDatesAndTimes(FunctionRegistry* r) {
  r->BeginCategory("Dates and times");
  AddStatementTimes(r);
  AddExtraction(r);
  AddOwnZones(r);
  AddSpans(r);
  AddTimeBuckets(r);
  AddCalendar(r);
  AddConstructors(r);
  AddTimeFormats(r);
  AddToChar(r);
}

}  // namespace bowstring
