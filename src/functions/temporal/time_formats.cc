#include "functions/temporal/time_formats.h"

#include <array>
#include <ctime>

#include <fmt/format.h>

#include "common/identifier.h"
#include "functions/convert/strptime.h"
#include "functions/temporal/date_parts.h"
#include "types/calendar.h"
#include "types/datetime.h"

namespace bowstring {
namespace {

Status CheckFormat(Text format) {
  const std::optional<char> letter = UnusableDirective(format);
  if (!letter) return Status::OK();
  return Error(ErrorCode::kNotSupported, "strptime cannot use %", *letter, " in ",
               QuoteString(format))
      .Hint("%p needs %I, a week needs a day, %G and %V need each other, and a zone is read as an ",
            "offset, by %z")
      .ToStatus();
}

}  // namespace

// The C library knows neither fractions of a second nor our zones.
Result<std::string> FormatTime(Timestamp t, Text format) {
  const int64_t day = FloorDivide(t.micros, kMicrosPerDay);
  const int64_t micros = FloorModulo(t.micros, kMicrosPerDay);
  const CivilDate date = ToCivil(day);
  const int seconds = static_cast<int>(micros / kMicrosPerSecond);
  const std::tm fields{.tm_sec = seconds % 60,
                       .tm_min = seconds / 60 % 60,
                       .tm_hour = seconds / 3600,
                       .tm_mday = date.day,
                       .tm_mon = date.month - 1,
                       .tm_year = static_cast<int>(date.year - 1900),
                       .tm_wday = static_cast<int>(IsoWeekday(day) % 7),
                       .tm_yday = static_cast<int>(day - FromCivil({date.year, 1, 1}))};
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
      text += fmt::format("{:06}", micros % kMicrosPerSecond);
    } else if (code == "%Y" || code == "%G") {
      // The library would write the year 0099 as 99.
      text += YearText(code == "%Y" ? date.year : IsoYear(day));
    } else if (code == "%F") {
      text += DateText(day);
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

Result<BoundFunction> BindStrptime(const CallSite& call, CastMode mode) {
  const auto& constant = call.size() == 2 ? call.arguments[1].literal : std::nullopt;
  const bool gives_instant = constant && IsText(constant->type()) && !constant->is_null() &&
                             ReadsInstant(constant->text());
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(call.context.time_zone));
  const auto read = [=](Text text, Text format) -> Result<std::optional<int64_t>> {
    if (const std::optional<DateTime> parsed = ParseDateTimeAs(text, format)) {
      const int64_t micros = (parsed->days * kMicrosPerDay) + (parsed->nanos / 1000);
      // Where the format is a column, an instant is put on the session's wall clock.
      if (!parsed->zone || gives_instant) return micros;
      return static_cast<int64_t>(Clock{kMicrosPerSecond, zone}.ToLocal(micros));
    }
    RETURN_IF_ERROR(CheckFormat(format));
    if (mode == CastMode::kTry) return std::nullopt;
    return Error(ErrorCode::kInvalidCast, QuoteString(text), " is not a time in the format ",
                 QuoteString(format))
        .ToStatus();
  };
  return call.Choose(std::array{Vectorize(read).Typed(
      {LogicalType::Varchar(), LogicalType::Varchar()},
      LogicalType::Timestamp(TimeUnit::MICRO, gives_instant ? call.context.time_zone : ""))});
}

}  // namespace bowstring
