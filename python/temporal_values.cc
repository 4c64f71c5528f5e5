// The stable ABI has no functions for the datetime module, so its classes are called.
#include <array>
#include <chrono>

#include <arrow/array.h>

#include "values.h"

namespace bowstring::python {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kMicrosPerSecond = 1'000'000;

nb::object DatetimeClass(const char* name) { return nb::module_::import_("datetime").attr(name); }

// The remainder is never negative.
std::pair<int64_t, int64_t> FloorDivide(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return {value / divisor - (rest < 0 ? 1 : 0), rest < 0 ? rest + divisor : rest};
}

// Whole seconds and microseconds.
std::pair<int64_t, int64_t> SplitSeconds(int64_t ticks, arrow::TimeUnit::type unit) {
  if (unit == arrow::TimeUnit::SECOND) return {ticks, 0};
  if (unit == arrow::TimeUnit::MILLI) {
    const auto [seconds, millis] = FloorDivide(ticks, 1000);
    return {seconds, millis * 1000};
  }
  if (unit == arrow::TimeUnit::MICRO) return FloorDivide(ticks, kMicrosPerSecond);
  if (ticks % 1000 != 0) Refuse("it has nanoseconds");
  return FloorDivide(ticks / 1000, kMicrosPerSecond);
}

// The classes also take the bytes that they are pickled as, and make an object of those in half the
// time. Old pickles must stay readable, so the layout is fixed. A date's is the first four bytes.
std::array<uint8_t, 10> Pickled(int64_t days, int64_t seconds = 0, int64_t micros = 0) {
  constexpr int64_t kFirstDay = -719'162, kLastDay = 2'932'896;
  if (days < kFirstDay || days > kLastDay) Refuse("its year is not from 1 to 9999");
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  const int year = static_cast<int>(date.year());
  const auto bytes = [](auto... each) { return std::array{static_cast<uint8_t>(each)...}; };
  return bytes(year >> 8, year, static_cast<unsigned>(date.month()),
               static_cast<unsigned>(date.day()), seconds / 3600, seconds / 60 % 60, seconds % 60,
               micros >> 16, micros >> 8, micros);
}

template <typename Array>
Converter::Function Dates(int64_t ticks_per_day) {
  return Reading<Array>([ticks_per_day, make = DatetimeClass("date")](const Array& values,
                                                                      int64_t row) {
    return make(nb::bytes(Pickled(FloorDivide(values.Value(row), ticks_per_day).first).data(), 4));
  });
}

template <typename Array>
Converter::Function Times(const arrow::DataType& type) {
  return Reading<Array>([unit = static_cast<const arrow::TimeType&>(type).unit(),
                         make = DatetimeClass("time")](const Array& values, int64_t row) {
    const auto [seconds, micros] = SplitSeconds(values.Value(row), unit);
    return make(seconds / 3600, seconds / 60 % 60, seconds % 60, micros);
  });
}

Converter::Function Timestamps(const arrow::TimestampType& type) {
  nb::object zone = nb::none(), from_utc;
  if (!type.timezone().empty()) {
    zone = Invoke(PackageFunction("_values", "time_zone"), nb::make_tuple(Text(type.timezone())));
    if (type.timezone() != "UTC") from_utc = zone.attr("fromutc");
  }
  return Reading<arrow::TimestampArray>([unit = type.unit(), make = DatetimeClass("datetime"), zone,
                                         from_utc](const auto& values, int64_t row) {
    const auto [instant, micros] = SplitSeconds(values.Value(row), unit);
    const auto [days, seconds] = FloorDivide(instant, kSecondsPerDay);
    const auto state = Pickled(days, seconds, micros);
    const nb::object utc = make(nb::bytes(state.data(), state.size()), zone);
    return from_utc.is_valid() ? from_utc(utc) : utc;
  });
}

Converter::Function Durations(const arrow::DurationType& type) {
  return Reading<arrow::DurationArray>(
      [unit = type.unit(), make = DatetimeClass("timedelta")](const auto& values, int64_t row) {
        const auto [seconds, micros] = SplitSeconds(values.Value(row), unit);
        return make(0, seconds, micros);
      });
}

using Interval = arrow::MonthDayNanoIntervalType::MonthDayNanos;

Interval AsInterval(Interval interval) { return interval; }
Interval AsInterval(int32_t months) { return {months, 0, 0}; }
Interval AsInterval(arrow::DayTimeIntervalType::DayMilliseconds interval) {
  return {0, interval.days, int64_t{interval.milliseconds} * 1'000'000};
}

// A timedelta if one can hold it, and otherwise pyarrow's MonthDayNano.
template <typename Array>
Converter::Function Intervals() {
  return Reading<Array>([make = DatetimeClass("timedelta"),
                         make_exact = PackageFunction("_values", "month_day_nano")](
                            const Array& values, int64_t row) {
    const auto [months, days, nanos] = AsInterval(values.Value(row));
    if (months == 0 && nanos % 1000 == 0) return make(days, 0, nanos / 1000);
    return Invoke(make_exact, nb::make_tuple(months, days, nanos));
  });
}

}  // namespace

Converter::Function TemporalConverter(const arrow::DataType& type) {
  using namespace arrow;  // NOLINT(google-build-using-namespace)
  // clang-format off
  switch (type.id()) {
    case Type::DATE32:                  return Dates<Date32Array>(1);
    case Type::DATE64:                  return Dates<Date64Array>(kSecondsPerDay * 1000);
    case Type::TIME32:                  return Times<Time32Array>(type);
    case Type::TIME64:                  return Times<Time64Array>(type);
    case Type::TIMESTAMP:               return Timestamps(static_cast<const TimestampType&>(type));
    case Type::DURATION:                return Durations(static_cast<const DurationType&>(type));
    case Type::INTERVAL_MONTHS:         return Intervals<MonthIntervalArray>();
    case Type::INTERVAL_DAY_TIME:       return Intervals<DayTimeIntervalArray>();
    case Type::INTERVAL_MONTH_DAY_NANO: return Intervals<MonthDayNanoIntervalArray>();
    default:                            return nullptr;
  }
  // clang-format on
}

}  // namespace bowstring::python
