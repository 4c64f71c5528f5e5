#include "formats/text/time_formats.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/option_reader.h"
#include "functions/convert/strptime.h"

namespace bowstring {
namespace {

// A text that the format does not match, such as a date with a time, must not get another order.
void FollowFormat(std::string_view format, TimeFormats* formats) {
  const size_t day = std::min({format.find("%d"), format.find("%e"), format.find("%-d")});
  const size_t month = std::min(format.find("%m"), format.find("%-m"));
  if (day == std::string_view::npos || month == std::string_view::npos) return;
  const size_t short_year = format.find("%y"), year = std::min(short_year, format.find("%Y"));
  if (year > std::min(day, month))
    formats->order = month < day ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  else if (day < month)
    formats->are_exclusive = true;
  else if (short_year != std::string_view::npos)
    formats->order = DateOrder::kYearFirst;
}

std::optional<DateTime> ParseAs(std::string_view text, std::string_view format) {
  // strptime would move the time to UTC, but a column without a zone keeps it as it is written.
  const size_t offset = format.ends_with("%z") ? text.find_last_of("+-Z") : std::string_view::npos;
  if (offset != std::string_view::npos) {
    auto local = ParseAs(text.substr(0, offset), format.substr(0, format.size() - 2));
    if (local && ReadZone(text.substr(offset), &*local)) return local;
  }
  const std::optional<DateTime> parsed = ParseDateTimeAs(text, format);
  if (!parsed) return std::nullopt;
  // To strptime's %Y, 18 is a year of the first century.
  const int64_t year = ToCivil(parsed->days).year;
  return year >= 100 || text.find(fmt::format("{:04}", year)) != std::string_view::npos
             ? parsed
             : std::nullopt;
}

}  // namespace

TimeFormats TakeTimeFormats(OptionReader* options) {
  const auto take = [&](std::string_view names) {
    std::string format = options->Text(names).value_or("");
    if (const auto letter = UnusableDirective(format))
      options->Reject(fmt::format("a format in which %{} has an effect, or without it", *letter));
    return format;
  };
  TimeFormats formats{take("dateformat date_format"), take("timestampformat timestamp_format")};
  FollowFormat(formats.timestamp, &formats);
  FollowFormat(formats.date, &formats);
  const auto order = options->Choice("date_order", {"dmy", "mdy", "ymd"});
  if (order == "dmy") formats.order = DateOrder::kDayFirst;
  if (order == "mdy") formats.order = DateOrder::kMonthFirst;
  if (order == "ymd") formats.order = DateOrder::kYearFirst;
  return formats;
}

std::optional<WrittenDate> ReadDated(std::string_view text, std::optional<bool> month_first,
                                     const TimeFormats& formats) {
  for (const std::string* format : {&formats.date, &formats.timestamp}) {
    if (format->empty()) continue;
    const std::optional<DateTime> parsed = ParseAs(text, *format);
    if (parsed) return WrittenDate{*parsed, format == &formats.timestamp || parsed->nanos != 0};
  }
  return formats.are_exclusive ? std::nullopt : ParseWrittenDate(text, month_first, formats.order);
}

bool MayStartWithYear(std::string_view text, const TimeFormats& formats) {
  return formats.order == DateOrder::kNotGiven && text.find('/') == 2 &&
         ParseWrittenDate(text, std::nullopt, DateOrder::kYearFirst) &&
         !ReadDated(text, std::nullopt, formats);
}

}  // namespace bowstring
