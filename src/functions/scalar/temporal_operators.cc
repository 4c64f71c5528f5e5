#include "functions/scalar/temporal_operators.h"

#include "functions/coercion.h"
#include "functions/vectorize.h"
#include "types/calendar.h"
#include "types/interval.h"

namespace bowstring {
namespace {

Result<Date> AddDays(Date date, Int128 days) {
  ASSIGN_OR_RETURN(const int32_t sum, OrOverflow(IfFits<int32_t>(date.days + days), "DATE"));
  return Date{sum};
}

Result<Interval> Times(Interval interval, int64_t count) {
  return OrOverflow(Scale(interval, count), "INTERVAL");
}

Result<Interval> TimesFraction(Interval interval, double factor) {
  return OrOverflow(MultiplyInterval(interval, factor), "INTERVAL");
}

Result<Interval> Over(Interval interval, int64_t count) {
  if (count == 0) return DivisionByZero();
  return OrOverflow(Scale(interval, 1, count), "INTERVAL");
}

Result<Interval> OverFraction(Interval interval, double divisor) {
  if (divisor == 0) return DivisionByZero();
  return OrOverflow(DivideInterval(interval, divisor), "INTERVAL");
}

// The timestamp type that the call works in: at least microseconds, with a zone if it has one.
Result<LogicalType> TimestampTypeOf(const CallSite& call) {
  std::vector<Argument> timestamps = {{LogicalType::Timestamp()}};
  std::ranges::copy_if(call.arguments, std::back_inserter(timestamps), IsTimestamp,
                       &Argument::type);
  return CommonType(timestamps);
}

Result<std::vector<BoundFunction>> AdditiveOverloads(const CallSite& call, int sign) {
  ASSIGN_OR_RETURN(const LogicalType type, TimestampTypeOf(call));
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto shift = [=](int64_t ticks, Interval by) {
    const auto signed_by = AddIntervals({}, by, sign);
    return OrOverflow(signed_by ? clock.Add(ticks, *signed_by) : std::nullopt, "TIMESTAMP");
  };
  std::vector overloads = {
      Vectorize([=](Date date, int64_t days) { return AddDays(date, Int128{sign} * days); }),
      Vectorize(shift).Typed({type, LogicalType::Interval()}, type),
      Vectorize(
          [=](Interval a, Interval b) { return OrOverflow(AddIntervals(a, b, sign), "INTERVAL"); }),
      Vectorize([=](Time time, Interval by) {
        return Time{FloorModulo(time.micros + (sign * (by.nanos / 1000)), kMicrosPerDay)};
      }),
  };
  if (sign > 0) {
    overloads.push_back(Vectorize([](int64_t days, Date date) { return AddDays(date, days); }));
    overloads.push_back(Vectorize([=](Interval by, int64_t ticks) {
                          return shift(ticks, by);
                        }).Typed({LogicalType::Interval(), type}, type));
    overloads.push_back(
        Vectorize([](Date date, Time time) {
          return OrOverflow(IfFits<int64_t>((Int128{date.days} * kMicrosPerDay) + time.micros),
                            "TIMESTAMP");
        }).Typed({LogicalType::Date(), LogicalType::Time()}, LogicalType::Timestamp()));
    return overloads;
  }
  overloads.push_back(Vectorize([](Interval a) { return Times(a, -1); }));
  overloads.insert(overloads.begin(),
                   Vectorize([](Date a, Date b) { return int64_t{a.days} - b.days; }));
  overloads.push_back(
      Vectorize([](Time a, Time b) { return Interval{0, 0, (a.micros - b.micros) * 1000}; }));
  overloads.push_back(Vectorize([=](int64_t a, int64_t b) {
                        const Int128 nanos =
                            (Int128{a} - b) * (kNanosPerSecond / clock.ticks_per_second);
                        return Interval{0, static_cast<int32_t>(nanos / Interval::kNanosPerDay),
                                        static_cast<int64_t>(nanos % Interval::kNanosPerDay)};
                      }).Typed({type, type}, LogicalType::Interval()));
  return overloads;
}

}  // namespace

Status DivisionByZero() { return Error(ErrorCode::kDivisionByZero, "division by zero").ToStatus(); }

Result<BoundFunction> BindTemporalOperator(const CallSite& call) {
  // Text alone says too little: '1' + 1 is no date.
  const auto is_temporal = [](const Argument& a) { return !IsNumeric(a.type) && !IsText(a.type); };
  if (std::ranges::none_of(call.arguments, is_temporal)) return call.Mismatch();
  std::vector<BoundFunction> overloads;
  if (call.name == "+" || call.name == "-") {
    ASSIGN_OR_RETURN(overloads, AdditiveOverloads(call, call.name == "+" ? 1 : -1));
  } else if (call.name == "*") {
    overloads = {Vectorize(TimesFraction), Vectorize(Times),
                 Vectorize([](double a, Interval b) { return TimesFraction(b, a); }),
                 Vectorize([](int64_t a, Interval b) { return Times(b, a); })};
  } else if (call.name == "/") {
    return call.Choose(std::array{Vectorize(OverFraction), Vectorize(Over)});
  }
  ASSIGN_OR_RETURN(BoundFunction chosen, call.Choose(overloads));
  return std::move(chosen).RarelyFailing();
}

}  // namespace bowstring
