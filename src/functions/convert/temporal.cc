// Casts to dates, times, timestamps and intervals. Where only one side has a zone, the other is
// the wall clock of the session's zone.
#include <arrow/type.h>

#include "types/calendar.h"
#include "functions/convert/conversion.h"
#include "types/numbers.h"

namespace bowstring {
namespace {

using arrow::Type;

Int128 Rescale(Int128 ticks, int64_t from_per_second, int64_t to_per_second) {
  if (to_per_second >= from_per_second) return ticks * (to_per_second / from_per_second);
  return FloorDivide(ticks, from_per_second / to_per_second);
}

Result<Converter> ToTimestamp(const Conversion& c, const std::string& zone) {
  ASSIGN_OR_RETURN(Clock to, ClockOf(c.to, zone));
  const int64_t per_day = to.ticks_per_second * kSecondsPerDay;
  if (c.from->id() == Type::DATE32) {
    return c.ByRow<int32_t, int64_t>(
        [=](int32_t days) { return IfFits<int64_t>(to.ToInstant(Int128{days} * per_day)); });
  }
  if (IsText(c.from)) {
    const bool has_zone = HasTimeZone(c.to);
    return c.ByRow<StringRef, int64_t>([=](const StringRef& text) -> std::optional<int64_t> {
      const auto parsed = ParseDateTime(text.view());
      if (!parsed) return std::nullopt;
      // Without a zone of its own, a timestamp is the time as written.
      const Clock clock{to.ticks_per_second,
                        has_zone ? parsed->zone.value_or(to.zone) : TimeZone()};
      return IfFits<int64_t>(
          clock.ToInstant((Int128{parsed->days} * per_day) +
                          Rescale(parsed->nanos, kNanosPerSecond, to.ticks_per_second)));
    });
  }
  if (!IsTimestamp(c.from)) return Converter();
  ASSIGN_OR_RETURN(Clock from, ClockOf(c.from, zone));
  if (HasTimeZone(c.from) && HasTimeZone(c.to)) from.zone = to.zone = TimeZone();
  return c.ByRow<int64_t, int64_t>([=](int64_t ticks) {
    return IfFits<int64_t>(
        to.ToInstant(Rescale(from.ToLocal(ticks), from.ticks_per_second, to.ticks_per_second)));
  });
}

Result<Converter> ToDate(const Conversion& c, const std::string& zone) {
  if (IsText(c.from)) {
    return c.ByRow<StringRef, int32_t>([](const StringRef& text) {
      const auto parsed = ParseDateTime(text.view());
      return parsed ? IfFits<int32_t>(parsed->days) : std::nullopt;
    });
  }
  if (!IsTimestamp(c.from)) return Converter();
  ASSIGN_OR_RETURN(const Clock from, ClockOf(c.from, zone));
  return c.ByRow<int64_t, int32_t>([=](int64_t ticks) {
    return IfFits<int32_t>(
        FloorDivide(from.ToLocal(ticks), from.ticks_per_second * kSecondsPerDay));
  });
}

Result<Converter> ToTime(const Conversion& c, const std::string& zone) {
  const int64_t per_second = TicksPerSecond(*c.to);
  if (IsText(c.from)) {
    return c.ByRow<StringRef, int64_t>([=](const StringRef& text) {
      const auto nanos = ParseTime(text.view());
      return nanos ? std::optional(Rescale(*nanos, kNanosPerSecond, per_second)) : std::nullopt;
    });
  }
  if (!IsTimestamp(c.from) && c.from->id() != Type::TIME64) return Converter();
  ASSIGN_OR_RETURN(const Clock from, ClockOf(c.from, zone));
  return c.ByRow<int64_t, int64_t>([=](int64_t ticks) {
    const Int128 of_day = FloorModulo(from.ToLocal(ticks), from.ticks_per_second * kSecondsPerDay);
    return std::optional(Rescale(of_day, from.ticks_per_second, per_second));
  });
}

}  // namespace

Result<Converter> TemporalConverter(const Conversion& c, const std::string& zone) {
  if (IsTimestamp(c.to)) return ToTimestamp(c, zone);
  if (c.to->id() == Type::DATE32) return ToDate(c, zone);
  if (c.to->id() == Type::TIME64) return ToTime(c, zone);
  if (c.to->id() != Type::INTERVAL_MONTH_DAY_NANO || !IsText(c.from)) return Converter();
  return c.ByRow<StringRef, Interval>(
      [](const StringRef& text) { return ParseInterval(text.view()); });
}

}  // namespace bowstring
