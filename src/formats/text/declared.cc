#include "formats/text/declared.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "types/datetime.h"

namespace bowstring {

bool IsDated(const LogicalType& type) { return IsTimestamp(type) || type.id() == TypeId::kDate; }

std::string CastableText(const WrittenDate& date, const LogicalType& declared) {
  const bool keeps_zone = date.zone && HasTimeZone(declared);
  Int128 seconds = (Int128{date.days} * kSecondsPerDay) + (date.nanos / kNanosPerSecond);
  if (keeps_zone) seconds = Clock{.ticks_per_second = 1, .zone = *date.zone}.ToInstant(seconds);
  const auto day = static_cast<int64_t>(FloorDivide(seconds, kSecondsPerDay));
  const auto time = static_cast<int>(FloorModulo(seconds, kSecondsPerDay));
  return fmt::format("{} {:02}:{:02}:{:02}.{:09}{}", DateText(day), time / 3600, time / 60 % 60,
                     time % 60, date.nanos % kNanosPerSecond, keeps_zone ? "+00" : "");
}

}  // namespace bowstring
