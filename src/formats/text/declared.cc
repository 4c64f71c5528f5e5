#include "formats/text/declared.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "functions/convert/format.h"

namespace bowstring {

bool IsDated(const TypePtr& type) { return IsTimestamp(type) || type->id() == arrow::Type::DATE32; }

std::string CastableText(const WrittenDate& date, const TypePtr& declared) {
  const bool keeps_zone = date.zone && HasTimeZone(declared);
  Int128 seconds = (Int128{date.days} * kSecondsPerDay) + (date.nanos / kNanosPerSecond);
  if (keeps_zone) seconds = Clock{.ticks_per_second = 1, .zone = *date.zone}.ToInstant(seconds);
  const auto day = static_cast<int64_t>(FloorDivide(seconds, kSecondsPerDay));
  const auto time = static_cast<int>(FloorModulo(seconds, kSecondsPerDay));
  return fmt::format("{} {:02}:{:02}:{:02}.{:09}{}", DateText(day), time / 3600, time / 60 % 60,
                     time % 60, date.nanos % kNanosPerSecond, keeps_zone ? "+00" : "");
}

}  // namespace bowstring
